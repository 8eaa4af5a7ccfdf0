#include "tests/e2e/support/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

namespace benchd::e2e {
namespace {

FileDescriptor memory_file() { return FileDescriptor(::memfd_create("stream", MFD_CLOEXEC)); }

std::string path_of(const FileDescriptor& file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

Words environment_with(const Environment& changes) {
  Words entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) {
      entries.push_back(text);
    }
  }
  for (const auto& [name, value] : changes) {
    if (!value.empty()) {
      entries.push_back((name + "=").append(value));
    }
  }
  return entries;
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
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

Process::Process(const Launch& launch) : out_(memory_file()), err_(memory_file()) {
  const FileDescriptor input = memory_file();
  write_file(path_of(input), launch.input);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, out_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, err_.get(), STDERR_FILENO);
  Words words = launch.words;
  Words environment = environment_with(launch.environment);
  const int error = ::posix_spawnp(&pid_, words.front().c_str(), &files, nullptr,
                                   pointers_to(words).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), words.front());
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
