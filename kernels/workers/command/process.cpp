#include "kernels/workers/command/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <future>

#include "common/error.h"
#include "common/model/exit_cause.h"
#include "common/os/file_descriptor.h"
#include "common/os/process.h"
#include "common/text/units.h"
#include "kernels/harness/base/phase_timer.h"

namespace benchd::command {
namespace {

constexpr std::size_t max_printed_bytes = std::size_t{16} << 20;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
      fail(ErrorKind::unavailable, "cannot make a pipe: {}", std::strerror(errno));
    }
    ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
    reading = FileDescriptor(ends[0]);
    writing = FileDescriptor(ends[1]);
  }

  // Takes what is there now.
  void drain(std::string& text, std::FILE* log) {
    std::array<char, 16384> buffer{};
    ssize_t size = 0;
    while (reading && (size = ::read(reading.get(), buffer.data(), buffer.size())) > 0) {
      text.append(buffer.data(), static_cast<std::size_t>(size));
      std::fwrite(buffer.data(), 1, static_cast<std::size_t>(size), log);
      std::fflush(log);
      if (text.size() > max_printed_bytes) {
        fail(ErrorKind::invalid_input, "the command printed over {}",
             format_bytes(max_printed_bytes));
      }
    }
    if (size == 0) {
      reading = {};
    }
  }

  FileDescriptor reading;
  FileDescriptor writing;
};

// It inherits the input files and the device's locks, but not the events' descriptor.
pid_t spawn_command(const Invocation& invocation, FileDescriptor out, FileDescriptor err) {
  const pid_t child = spawn({.words = invocation.words,
                             .descriptors = {Spawn::null_device, out.get(), err.get()},
                             .environment = environment_with(invocation.environment),
                             .directory = invocation.directory,
                             .apart = Spawn::Apart::group});
  if (const int error = errno; child < 0) {
    fail(ErrorKind::unsupported, "cannot start {}: {}{}", invocation.words[0], std::strerror(error),
         error == ENOEXEC || error == ENOENT ? " (a script needs a #! line that names a program)"
                                             : "");
  }
  return child;
}

struct Exit {
  siginfo_t how{};
  double time_s = 0;
};

// Kills the child's group when it goes.
class Child {
 public:
  // `alive` is closed when the child exits, which no child of its own can put off.
  Child(pid_t pid, FileDescriptor alive)
      : pid_(pid), exit_(std::async(std::launch::async, await_exit, pid, std::move(alive))) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    ::kill(-pid_, SIGKILL);
    ::kill(pid_, SIGKILL);
    exit_.wait();
    ::waitpid(pid_, nullptr, 0);
  }

  [[nodiscard]] Exit exit() const { return exit_.get(); }

 private:
  // It is left a zombie, so that its group's id cannot be reused before the kill.
  static Exit await_exit(pid_t pid, FileDescriptor alive) {
    const FileDescriptor closed_on_return = std::move(alive);
    Exit ended;
    ::waitid(P_PID, pid, &ended.how, WEXITED | WNOWAIT);
    ended.time_s = harness::steady_seconds();
    return ended;
  }

  pid_t pid_;
  std::shared_future<Exit> exit_;
};

[[noreturn]] void fail_for_exit(const siginfo_t& how, const Printed& printed) {
  constexpr std::size_t quoted_bytes = 300;
  std::string last = boost::trim_copy(printed.err.empty() ? printed.out : printed.err);
  last.erase(0, last.size() - std::min(last.size(), quoted_bytes));
  last.erase(0, last.rfind('\n') + 1);
  const char* guess = how.si_status == SIGKILL ? ", perhaps for want of memory" : "";
  const std::string cause = how.si_code == CLD_EXITED
                                ? fmt::format("exited with status {}", how.si_status)
                                : fmt::format("was killed by signal {} ({}){}", how.si_status,
                                              ::strsignal(how.si_status), guess);
  throw ProcessFailure(how.si_code == CLD_EXITED ? cause_of_exit_status(how.si_status)
                                                 : cause_of_signal(how.si_status),
                       fmt::format("the command {}{}{}", cause, last.empty() ? "" : ": ", last));
}

}  // namespace

Printed run_process(const Invocation& invocation, const std::function<void()>& heartbeat) {
  Pipe out;
  Pipe err;
  Pipe alive;
  const double start_s = harness::steady_seconds();
  const Child child(spawn_command(invocation, std::move(out.writing), std::move(err.writing)),
                    std::move(alive.writing));
  Printed printed;
  for (bool has_exited = false; !has_exited;) {
    const double left_s = start_s + invocation.timeout_s - harness::steady_seconds();
    if (left_s <= 0) {
      throw ProcessFailure(
          v1::FAILURE_CAUSE_TIMED_OUT,
          "the command was killed at its time limit of " + format_seconds(invocation.timeout_s));
    }
    std::array watched{pollfd{alive.reading.get(), POLLIN, 0}, pollfd{out.reading.get(), POLLIN, 0},
                       pollfd{err.reading.get(), POLLIN, 0}};
    ::poll(watched.data(), watched.size(), 1 + static_cast<int>(1000 * std::min(left_s, 1.0)));
    has_exited = watched[0].revents != 0;
    out.drain(printed.out, stdout);
    err.drain(printed.err, stderr);
    heartbeat();
  }
  const Exit ended = child.exit();
  if (ended.how.si_code != CLD_EXITED || ended.how.si_status != 0) {
    fail_for_exit(ended.how, printed);
  }
  printed.wall_s = ended.time_s - start_s;
  return printed;
}

}  // namespace benchd::command
