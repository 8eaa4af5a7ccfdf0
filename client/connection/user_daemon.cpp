#include "client/connection/user_daemon.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "client/connection/unix_socket.h"
#include "client/connection/user_paths.h"
#include "common/error.h"
#include "common/os/process.h"

namespace benchd::client {
namespace {

// "NAME=value", or empty if it was not set when the process started.
std::string starting_variable(pid_t process, const std::string& name) {
  std::ifstream environment(fmt::format("/proc/{}/environ", process));
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry.starts_with(name + '=')) {
      return entry;
    }
  }
  return {};
}

bool has_own_affinity(pid_t process) {
  cpu_set_t ours;
  cpu_set_t theirs;
  return sched_getaffinity(0, sizeof ours, &ours) != 0 ||
         sched_getaffinity(process, sizeof theirs, &theirs) != 0 || CPU_EQUAL(&ours, &theirs);
}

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

pid_t spawn_daemon(const std::vector<std::string>& flags, const FileDescriptor& log) {
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("benchd");
  std::vector<std::string> words = user_workload_flags();
  words.insert(words.begin(), flags.begin(), flags.end());
  words.insert(words.begin(), program);
  const pid_t pid = spawn({.words = words,
                           .descriptors = {Spawn::null_device, log.get(), log.get()},
                           .directory = "/",
                           .apart = Spawn::Apart::session});
  if (pid < 0) {
    fail(ErrorKind::unavailable, "cannot start {}: {}", program.string(), std::strerror(errno));
  }
  return pid;
}

Surroundings compare_surroundings(const FileDescriptor& daemon_socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(daemon_socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.pid == 0) {
    return {};
  }
  Surroundings found{.daemon = peer.pid};
  if (!has_own_affinity(peer.pid)) {
    found.differences.emplace_back("CPU affinity");
  }
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "OCL_ICD_VENDORS"}) {
    if (starting_variable(peer.pid, name) != starting_variable(getpid(), name)) {
      found.differences.emplace_back(name);
    }
  }
  return found;
}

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
