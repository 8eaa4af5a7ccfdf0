#include "client/connection/transient_daemon.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "client/connection/unix_socket.h"
#include "client/connection/user_daemon.h"
#include "client/connection/user_paths.h"
#include "common/error.h"
#include "common/os/process.h"

namespace benchd::client {
namespace {

// A job inherits TMPDIR from the host that submitted it, and this one may lack that directory.
std::filesystem::path place_for_transient_state() {
  std::error_code error;
  const std::filesystem::path chosen = std::filesystem::temp_directory_path(error);
  return error ? "/tmp" : std::filesystem::absolute(chosen);
}

}  // namespace

TransientDaemon::~TransientDaemon() {
  if (pid_ != 0) {
    ::kill(pid_, SIGTERM);
    ::waitpid(pid_, nullptr, 0);
  }
  // These are left only by a daemon that was killed.
  std::error_code ignored;
  std::filesystem::remove_all(state_, ignored);
  std::filesystem::remove(socket_, ignored);
}

Server TransientDaemon::server() {
  return {.address = "this run's own socket", .open_socket = [this] { return connect(); }};
}

void TransientDaemon::start() {
  std::random_device random;
  state_ = place_for_transient_state() / fmt::format("benchd-run-{:08x}{:08x}", random(), random());
  socket_ = user_socket_path(state_);
  // The idle exit is for a benchctl that died before the daemon could watch for that.
  std::vector<std::string> flags{"--transient", "--idle-exit=24h", "--state-dir=" + state_.string(),
                                 "--listen=unix:" + socket_.string()};
  const std::string name =
      options_.node_name.empty() ? environment_text("SLURMD_NODENAME") : options_.node_name;
  if (!name.empty()) {
    flags.push_back("--node-name=" + name);
  }
  for (const std::string& directory : options_.worker_dirs) {
    flags.push_back("--worker-dir=" + std::filesystem::absolute(directory).string());
  }
  if (!options_.definition.empty()) {
    flags.push_back("--workload-dir=" + std::filesystem::absolute(options_.definition).string());
  }
  log_ = make_memory_file();
  pid_ = spawn_daemon(flags, log_);
}

FileDescriptor TransientDaemon::connect() {
  if (state_.empty()) {
    start();
  }
  int status = 0;
  while (pid_ != 0 && ::waitpid(pid_, &status, WNOHANG) == 0) {
    std::error_code not_yet;
    if (FileDescriptor socket = connect_unix_socket(socket_, not_yet)) {
      return socket;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  pid_ = 0;
  const bool bad_usage = WIFEXITED(status) && WEXITSTATUS(status) == 2;
  fail(bad_usage ? ErrorKind::invalid_input : ErrorKind::internal,
       "this run's benchd {}; it said:\n{}",
       WIFSIGNALED(status) ? fmt::format("was killed by signal {}", WTERMSIG(status)) : "stopped",
       memory_file_text(log_));
}

}  // namespace benchd::client
