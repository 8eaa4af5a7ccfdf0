#include "server/node/workers/sandbox.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>

#include "server/supervisor/confinement.h"

namespace benchd::server {
namespace {

std::filesystem::path path_variable(const char* name, const std::filesystem::path& otherwise = {}) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// A worker is granted only what exists when it starts, and these often lie beside the state.
void create_jit_caches() {
  const std::filesystem::path home = path_variable("HOME");
  std::error_code ignored;
  for (const std::filesystem::path& cache :
       {path_variable("XDG_CACHE_HOME", home.empty() ? "/tmp/pocl" : home / ".cache"),
        path_variable("POCL_CACHE_DIR"), path_variable("CUDA_CACHE_PATH")}) {
    std::filesystem::create_directories(cache, ignored);
  }
}

struct Lineage {
  bool is_supervisor = false;
  pid_t parent = 0;
};

std::optional<Lineage> lineage_of(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  bool is_supervisor = false;
  for (std::string line; std::getline(status, line);) {
    // The kernel keeps 15 bytes of a name.
    is_supervisor = is_supervisor || line == "Name:\tbenchd-supervis";
    if (line.starts_with("PPid:")) {
      return Lineage{is_supervisor, std::stoi(line.substr(line.find(':') + 1))};
    }
  }
  return std::nullopt;
}

}  // namespace

Sandbox prepare_sandbox(const Config& config) {
  namespace fs = std::filesystem;
  if (!config.confine_workers || !supervisor::can_confine()) {
    return {};
  }
  create_jit_caches();
  std::vector<fs::path> hidden{fs::canonical(config.state_dir)};
  if (!config.tls.key.path.empty()) {
    hidden.push_back(fs::canonical(config.tls.key.path));
  }
  Sandbox sandbox;
  std::vector<std::string>& options = sandbox.supervisor_options;
  for (const fs::path& path : hidden) {
    options.insert(options.end(), {supervisor::hide_option, path.native()});
  }
  std::error_code ignored;
  const fs::path usual = fs::canonical(path_variable("TMPDIR", "/tmp"), ignored);
  if (std::ranges::any_of(hidden, [&](const fs::path& secret) {
        return supervisor::is_within(secret, usual) || supervisor::is_within(usual, secret);
      })) {
    sandbox.temporary_directory = hidden.front() / "worker-tmp";
    fs::remove_all(sandbox.temporary_directory, ignored);
    fs::create_directory(sandbox.temporary_directory, ignored);
    options.insert(options.end(), {supervisor::allow_option, sandbox.temporary_directory.native()});
  }
  return sandbox;
}

// Supervisors adopt orphans, so all that a worker starts stays among their descendants.
bool comes_from_worker(const FileDescriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.uid != ::geteuid() || peer.pid == 0) {
    return false;
  }
  for (pid_t process = peer.pid; process != 0;) {
    const auto lineage = lineage_of(process);
    if (!lineage) {
      // A caller that has exited may have left the connection to a child.
      return process == peer.pid;
    }
    if (lineage->is_supervisor && lineage->parent == ::getpid()) {
      return true;
    }
    process = lineage->parent;
  }
  return false;
}

}  // namespace benchd::server
