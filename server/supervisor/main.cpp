// Stands between the daemon and one worker, so that no worker and no child of one outlives its job
// or its daemon, whether or not it knows anything about that. It loads little, to start quickly.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <string_view>

#include "common/model/worker_protocol.h"
#include "server/supervisor/confinement.h"
#include "server/supervisor/scratch.h"

namespace {

using namespace benchd::server::supervisor;

constexpr int cannot_execute = 127;

// Leaves `words` at the worker's command.
Confinement take_options(char**& words) {
  Confinement confinement;
  for (; words[0] != nullptr && words[1] != nullptr; words += 2) {
    const std::string_view option = words[0];
    if (option == hide_option) {
      confinement.hidden.emplace_back(words[1]);
    } else if (option == allow_option) {
      confinement.allowed.emplace_back(words[1]);
    } else {
      break;
    }
  }
  return confinement;
}

[[noreturn]] void become_worker(char** command, pid_t supervisor) {
  const Confinement confinement = take_options(command);
  const bool confined = !confinement.hidden.empty();
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::setpgid(0, 0);
  // In case the supervisor itself is killed.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // When memory runs out the kernel is to take a worker, and not the daemon or another's program.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  if (confined && !confine(confinement)) {
    std::perror("cannot confine the worker with Landlock");
  } else if (::getppid() == supervisor) {
    ::execv(command[0], command);
    std::fprintf(stderr, "cannot execute %s: %s%s\n", command[0], std::strerror(errno),
                 confined && errno == EACCES ? " (is it in the state directory?)" : "");
  }
  ::_exit(cannot_execute);
}

// Reaps orphans, but not the worker: while it is a zombie its group's id cannot be reused.
bool has_exited(pid_t worker) {
  for (;;) {
    siginfo_t child{};
    if (::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == worker) {
      return true;
    }
    if (child.si_pid == 0) {
      return false;
    }
    ::waitpid(child.si_pid, nullptr, 0);
  }
}

void wait_for_exit_or_order(pid_t worker, int signals) {
  std::array watched{pollfd{control_descriptor, POLLIN, 0}, pollfd{signals, POLLIN, 0}};
  while (!has_exited(worker)) {
    signalfd_siginfo received{};
    if (::poll(watched.data(), watched.size(), -1) < 0 || watched[0].revents != 0 ||
        ::read(signals, &received, sizeof received) < 0) {
      return;
    }
  }
}

// Descendants that left the worker's group become this process's children as their parents die.
void kill_adopted_children() {
  std::ifstream children("/proc/thread-self/children");
  for (pid_t child = 0; children >> child;) {
    ::kill(child, SIGKILL);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || ::fcntl(control_descriptor, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("benchd-supervisor is started by benchd, not by hand\n", stderr);
    return 2;
  }
  // Only the daemon ends a job. A service manager's SIGTERM to every process must not get ahead.
  sigset_t blocked;
  sigfillset(&blocked);
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  const int signals = ::signalfd(-1, &child_ended, SFD_CLOEXEC);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);

  const Scratch scratch;
  const pid_t self = ::getpid();
  const pid_t worker = signals < 0 ? -1 : ::fork();
  if (worker < 0) {
    std::perror("cannot start the worker");
    return 1;
  }
  if (worker == 0) {
    become_worker(argv + 1, self);
  }
  ::setpgid(worker, worker);
  ::close(benchd::worker_protocol::event_descriptor);

  wait_for_exit_or_order(worker, signals);
  ::kill(-worker, SIGKILL);
  ::kill(worker, SIGKILL);
  int status = 0;
  ::waitpid(worker, &status, 0);
  ::send(control_descriptor, &status, sizeof status, MSG_NOSIGNAL);
  do {
    kill_adopted_children();
  } while (::wait(nullptr) > 0);
  return 0;
}
