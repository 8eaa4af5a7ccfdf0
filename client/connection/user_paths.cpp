#include "client/connection/user_paths.h"

#include <pwd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <optional>
#include <vector>

#include "client/connection/unix_socket.h"
#include "common/error.h"
#include "common/model/worker_protocol.h"

namespace benchd::client {
namespace {

namespace fs = std::filesystem;

// The XDG specification has a relative path ignored.
std::optional<fs::path> path_from_environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value == '/' ? std::optional<fs::path>(value) : std::nullopt;
}

fs::path base_directory(const char* variable, const fs::path& under_home) {
  if (const auto path = path_from_environment(variable)) {
    return *path;
  }
  if (const auto home = path_from_environment("HOME")) {
    return *home / under_home;
  }
  if (const passwd* user = ::getpwuid(::geteuid())) {
    return user->pw_dir / under_home;
  }
  return {};
}

fs::path state_home() {
  fs::path path = base_directory("XDG_STATE_HOME", ".local/state");
  if (path.empty()) {
    fail(ErrorKind::unavailable, "you have no home directory: set XDG_STATE_HOME, or use --server");
  }
  return path;
}

bool make_private_directory(const fs::path& directory) {
  ::mkdir(directory.c_str(), S_IRWXU);
  return is_private_directory(directory);
}

}  // namespace

bool is_private_directory(const fs::path& directory) {
  struct stat status{};
  return ::lstat(directory.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

fs::path user_state_directory() {
  utsname host{};
  ::uname(&host);
  const fs::path directory = state_home() / "benchd" / host.nodename;
  std::error_code error;
  if (fs::create_directories(directory, error)) {
    fs::permissions(directory, fs::perms::owner_all, error);
  }
  if (error) {
    fail(ErrorKind::unavailable, "cannot create {}: {}; set XDG_STATE_HOME to a writable directory",
         directory.string(), error.message());
  }
  return fs::canonical(directory);
}

fs::path user_config_directory() {
  const fs::path path = base_directory("XDG_CONFIG_HOME", ".config");
  return path.empty() ? path : path / "benchd";
}

std::vector<std::string> user_workload_flags() {
  std::vector<std::string> folders;
  if (const char* given = std::getenv(worker_protocol::workload_dirs_variable);
      given != nullptr && *given != '\0') {
    boost::split(folders, std::string(given), [](char letter) { return letter == ':'; });
  } else {
    const fs::path own = user_config_directory();
    folders = {own.empty() ? own : own / "workloads.d", worker_protocol::system_workload_dir};
  }
  std::vector<std::string> flags;
  for (const std::string& folder : folders) {
    if (!folder.empty()) {
      flags.insert(flags.end(), {"--workload-dir", fs::absolute(folder).native()});
    }
  }
  return flags;
}

fs::path user_socket_path(const fs::path& state_directory) {
  const std::string name = fmt::format("{:016x}.sock", fs::hash_value(state_directory));
  const fs::path in_tmp = fmt::format("/tmp/benchd-{}", ::geteuid());
  std::vector<fs::path> candidates{in_tmp};
  if (const auto runtime = path_from_environment("XDG_RUNTIME_DIR")) {
    // logind removes its directories at logout, which would cut off a daemon that has jobs left.
    const bool goes_at_logout = runtime->native().starts_with("/run/user/");
    candidates.insert(goes_at_logout ? candidates.end() : candidates.begin(), *runtime / "benchd");
  }
  for (const fs::path& directory : candidates) {
    if (fits_socket_address(directory / name) && make_private_directory(directory)) {
      return directory / name;
    }
  }
  fail(ErrorKind::denied,
       "{} must be a directory of yours with mode 0700: remove it, or set XDG_RUNTIME_DIR",
       in_tmp.string());
}

}  // namespace benchd::client
