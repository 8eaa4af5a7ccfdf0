#include "tests/e2e/support/process.h"

#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "common/os/process.h"

namespace benchd::e2e {
namespace {

std::string path_of(const FileDescriptor& file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

std::string status_field(pid_t pid, const std::string& name) {
  const std::string status = read_file("/proc/" + std::to_string(pid) + "/status");
  const std::size_t start = status.find("\n" + name + ":\t");
  return start == std::string::npos ? "" : status.substr(start + name.size() + 3);
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Process::Process(const Launch& launch) : out_(make_memory_file()), err_(make_memory_file()) {
  const FileDescriptor input = make_memory_file(launch.input);
  Words environment = environment_with(launch.environment);
  std::erase_if(environment,
                [](const std::string& entry) { return entry.find('=') + 1 == entry.size(); });
  pid_ = spawn({.words = launch.words,
                .descriptors = {input.get(), out_.get(), err_.get()},
                .environment = environment});
  if (pid_ < 0) {
    throw std::system_error(errno, std::generic_category(), launch.words.front());
  }
}

Process::Process(Process&& other) noexcept
    : out_(std::move(other.out_)),
      err_(std::move(other.err_)),
      pid_(std::exchange(other.pid_, 0)),
      status_(other.status_) {}

Process::~Process() {
  if (pid_ != 0 && !status_) {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }
}

std::string Process::out() const { return read_file(path_of(out_)); }

std::string Process::err() const { return read_file(path_of(err_)); }

bool Process::has_exited() {
  if (int status = 0; !status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_.has_value();
}

void Process::send(int signal) {
  if (!has_exited()) {
    ::kill(pid_, signal);
  }
}

Outcome Process::wait(std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!has_exited()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("a process did not exit; it had said:\n" + err());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return {.status = status_.value_or(-1), .out = out(), .err = err()};
}

bool is_running(pid_t pid) {
  const std::string state = status_field(pid, "State");
  return !state.empty() && state[0] != 'Z' && state[0] != 'X';
}

std::size_t peak_resident_bytes(pid_t pid) { return std::stoul(status_field(pid, "VmHWM")) << 10; }

}  // namespace benchd::e2e
