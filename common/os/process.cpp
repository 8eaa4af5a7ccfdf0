#include "common/os/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <functional>

#include "common/os/file_descriptor.h"

namespace benchd {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// posix_spawn learned these two only after glibc 2.28.

void close_in_child(posix_spawn_file_actions_t& actions, int first) {
  int highest = first;
  std::error_code unlistable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unlistable)) {
    highest = std::max(highest, std::stoi(entry.path().filename()));
  }
  constexpr int opened_meanwhile = 64;
  for (int descriptor = first; descriptor <= highest + opened_meanwhile; ++descriptor) {
    ::posix_spawn_file_actions_addclose(&actions, descriptor);
  }
}

// Returns an error number, as `start` does.
int within_directory(const std::string& directory, const std::function<int()>& start) {
  if (directory.empty()) {
    return start();
  }
  const FileDescriptor here(::open(".", O_PATH | O_CLOEXEC));
  if (::chdir(directory.c_str()) != 0) {
    return errno;
  }
  const int error = start();
  // It fails only where no relative path could be used before, either.
  [[maybe_unused]] const int returned = ::fchdir(here.get());
  return error;
}

}  // namespace

std::string environment_text(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      variables.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : changes) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

pid_t spawn(Spawn child) {
  // Copies above the targets, so that placing one cannot overwrite another.
  const int count = static_cast<int>(child.descriptors.size());
  std::vector<FileDescriptor> copies;
  for (const int descriptor : child.descriptors) {
    const bool is_null = descriptor == Spawn::null_device;
    if (!copies.emplace_back(is_null ? -1 : ::fcntl(descriptor, F_DUPFD_CLOEXEC, count)) &&
        !is_null) {
      return -1;
    }
  }
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int target = 0; const FileDescriptor& copy : copies) {
    if (copy) {
      ::posix_spawn_file_actions_adddup2(&actions, copy.get(), target++);
    } else {
      ::posix_spawn_file_actions_addopen(&actions, target++, "/dev/null", O_RDONLY, 0);
    }
  }
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  if (child.apart == Spawn::Apart::group) {
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  } else if (child.apart == Spawn::Apart::session) {
    close_in_child(actions, count);
    sigset_t signals;
    sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(&attributes,
                               POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  pid_t pid = 0;
  const int error = within_directory(child.directory, [&] {
    return ::posix_spawnp(&pid, child.words.at(0).c_str(), &actions, &attributes,
                          null_terminated(child.words).data(),
                          null_terminated(child.environment).data());
  });
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return error == 0 ? pid : -1;
}

FileDescriptor make_memory_file(std::string_view content) {
  FileDescriptor file(::memfd_create("benchd", MFD_CLOEXEC));
  if (!file || ::pwrite(file.get(), content.data(), content.size(), 0) != std::ssize(content)) {
    fail_system_call("make", "a file in memory");
  }
  return file;
}

std::string memory_file_text(const FileDescriptor& file) {
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0;
       (size = ::pread(file.get(), chunk.data(), chunk.size(), std::ssize(text))) > 0;) {
    text.append(chunk.data(), static_cast<std::size_t>(size));
  }
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

}  // namespace benchd
