#include "client/connection/user_daemon.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <chrono>
#include <cstring>
#include <fstream>
#include <thread>

#include "client/connection/spawn_daemon.h"
#include "client/connection/surroundings.h"
#include "client/connection/unix_socket.h"
#include "client/connection/user_paths.h"
#include "common/error.h"

namespace benchd::client {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Files in the state directory. The link leads to the socket, whose place depends on the login
// that started the daemon.
constexpr const char* socket_link_name = "socket";
constexpr const char* start_lock_name = "start.lock";
constexpr const char* log_name = "benchd.log";
constexpr const char* previous_log_name = "benchd.log.1";

constexpr auto start_limit = 60s;

FileDescriptor connect_if_running(const fs::path& state) {
  std::error_code error;
  const fs::path socket = fs::read_symlink(state / socket_link_name, error);
  if (error || !is_private_directory(socket.parent_path())) {
    return {};
  }
  return connect_unix_socket(socket, error);
}

FileDescriptor take_start_lock(const fs::path& state) {
  const fs::path path = state / start_lock_name;
  FileDescriptor lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!lock || ::flock(lock.get(), LOCK_EX) != 0) {
    fail(ErrorKind::unavailable, "cannot lock {}: {}", path.string(), std::strerror(errno));
  }
  return lock;
}

pid_t spawn_user_daemon(const fs::path& state, const fs::path& socket) {
  const fs::path path = state / log_name;
  const FileDescriptor log(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!log) {
    fail(ErrorKind::unavailable, "cannot write {}: {}", path.string(), std::strerror(errno));
  }
  return spawn_daemon(
      {"--state-dir", state, "--listen", "unix:" + socket.string(), "--idle-exit", "5m"}, log);
}

// No socket if the daemon exited first.
FileDescriptor await_listening(pid_t daemon, const fs::path& state) {
  const auto deadline = std::chrono::steady_clock::now() + start_limit;
  while (::waitpid(daemon, nullptr, WNOHANG) == 0) {
    if (FileDescriptor socket = connect_if_running(state)) {
      return socket;
    }
    if (std::chrono::steady_clock::now() > deadline) {
      fail(ErrorKind::unavailable, "the per-user daemon (pid {}) is not listening yet; see {}",
           daemon, (state / log_name).string());
    }
    std::this_thread::sleep_for(2ms);
  }
  return {};
}

FileDescriptor start_daemon(const fs::path& state, const Notify& notify) {
  const fs::path socket_path = user_socket_path(state);
  fs::remove(state / socket_link_name);
  fs::create_symlink(socket_path, state / socket_link_name);
  std::error_code no_log_yet;
  fs::rename(state / log_name, state / previous_log_name, no_log_yet);

  // If the last daemon is still exiting, the new one waits for it.
  const pid_t daemon = spawn_user_daemon(state, socket_path);
  if (FileDescriptor socket = await_listening(daemon, state)) {
    notify(fmt::format("Started a per-user benchd (pid {}), which exits when idle; state in {}",
                       daemon, state.string()));
    return socket;
  }

  std::ifstream log(state / log_name);
  fail(ErrorKind::unavailable, "the per-user daemon did not start; {} says:\n{}",
       (state / log_name).string(), std::string(std::istreambuf_iterator<char>(log), {}));
}

void warn_of_other_surroundings(const FileDescriptor& socket, const Notify& notify) {
  const auto [daemon, differences] = compare_surroundings(socket);
  if (!differences.empty()) {
    notify(
        fmt::format("Warning: your benchd was started with another {}, which its jobs keep. "
                    "'kill {}' stops it, and the next command starts a new one.",
                    fmt::join(differences, " and "), daemon));
  }
}

}  // namespace

FileDescriptor connect_to_user_daemon(const Notify& notify) {
  const fs::path state = user_state_directory();
  if (FileDescriptor socket = connect_if_running(state)) {
    warn_of_other_surroundings(socket, notify);
    return socket;
  }
  const FileDescriptor lock = take_start_lock(state);
  if (FileDescriptor socket = connect_if_running(state)) {
    return socket;
  }
  return start_daemon(state, notify);
}

}  // namespace benchd::client
