#include "client/connection/logins.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cstring>
#include <fstream>
#include <iterator>

#include "client/connection/user_paths.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/os/file_descriptor.h"

namespace benchd::client {
namespace {

constexpr std::string_view logins_name = "logins.json";

[[noreturn]] void fail_to_save_logins(const std::filesystem::path& file) {
  fail(ErrorKind::invalid_input, "cannot write {}: {}; set XDG_CONFIG_HOME to a writable directory",
       file.string(), std::strerror(errno));
}

FileDescriptor create_private_file(const std::filesystem::path& path) {
  FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) {
    fail_to_save_logins(path);
  }
  return file;
}

}  // namespace

v1::SavedLogins read_logins() {
  const std::filesystem::path path = user_config_directory() / logins_name;
  v1::SavedLogins saved;
  std::error_code unreachable;
  if (path.is_relative() || !std::filesystem::exists(path, unreachable)) {
    return saved;
  }
  std::ifstream file(path);
  if (!file) {
    fail(ErrorKind::denied, "cannot read {}: {}", path.string(), std::strerror(errno));
  }
  try {
    parse_json(std::string(std::istreambuf_iterator<char>(file), {}), saved);
  } catch (const std::exception&) {
    // The parser's own message would quote the secrets.
    fail(ErrorKind::invalid_input, "{} is damaged; remove it and log in again", path.string());
  }
  return saved;
}

void change_logins(const std::function<void(v1::SavedLogins&)>& change) {
  const std::filesystem::path directory = user_config_directory();
  if (directory.empty()) {
    fail(ErrorKind::invalid_input, "you have no home directory: set XDG_CONFIG_HOME");
  }
  std::error_code reported_below;
  std::filesystem::create_directories(directory, reported_below);
  const FileDescriptor lock = create_private_file(directory / "logins.lock");
  ::flock(lock.get(), LOCK_EX);

  v1::SavedLogins saved = read_logins();
  change(saved);
  const std::string json = to_indented_json(saved);
  const std::filesystem::path draft = directory / "logins.new";
  const FileDescriptor file = create_private_file(draft);
  if (::write(file.get(), json.data(), json.size()) != std::ssize(json) ||
      ::fsync(file.get()) != 0 || ::rename(draft.c_str(), (directory / logins_name).c_str()) != 0) {
    fail_to_save_logins(directory / logins_name);
  }
}

}  // namespace benchd::client
