#include "server/node/devices/host_locks.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/os/file_descriptor.h"

namespace benchd::server {
namespace {

// Anyone may write here, so no symbolic link is followed.
FileDescriptor open_lock_directory(const std::filesystem::path& path) {
  constexpr mode_t like_tmp = 01777;
  std::error_code ignored;
  const bool created = std::filesystem::create_directories(path, ignored);
  FileDescriptor directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!directory || (created && ::fchmod(directory.get(), like_tmp) != 0)) {
    fail_system_call("use the lock directory", path.native());
  }
  return directory;
}

FileDescriptor open_lock_file(const FileDescriptor& directory, const std::string& name) {
  constexpr int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  constexpr mode_t readable_by_all = 0444;
  // Under fs.protected_regular, a plain O_CREAT is refused on another user's file.
  FileDescriptor file(
      ::openat(directory.get(), name.c_str(), flags | O_CREAT | O_EXCL, readable_by_all));
  if (file) {
    ::fchmod(file.get(), readable_by_all);
  } else if (errno == EEXIST) {
    file = FileDescriptor(::openat(directory.get(), name.c_str(), flags));
  }
  if (!file) {
    fail_system_call("open the lock file", name);
  }
  return file;
}

bool try_flock(const FileDescriptor& file, int operation) {
  if (::flock(file.get(), operation | LOCK_NB) == 0) {
    return true;
  }
  if (errno != EWOULDBLOCK) {
    fail_system_call("take", "a device lock");
  }
  return false;
}

}  // namespace

HostLocks::Lock::Lock(const FileDescriptor& directory, const std::string& name, bool is_exclusive)
    : turn(open_lock_file(directory, name + ".turn")),
      file(open_lock_file(directory, name + ".lock")),
      exclusive(is_exclusive) {}

bool HostLocks::Lock::try_acquire() {
  if (!held && try_flock(turn, LOCK_EX) && try_flock(file, exclusive ? LOCK_EX : LOCK_SH)) {
    held = true;
    ::flock(turn.get(), LOCK_UN);
  }
  return held;
}

HostLocks::HostLocks(const std::filesystem::path& directory, const std::string& device,
                     bool whole_node)
    : HostLocks(open_lock_directory(directory), device, whole_node) {}

HostLocks::HostLocks(const FileDescriptor& directory, const std::string& device, bool whole_node)
    : device_(directory, device, true), node_(directory, "node", whole_node) {}

// Only running jobs hold the node's lock, so this order cannot deadlock.
bool HostLocks::try_acquire() { return device_.try_acquire() && node_.try_acquire(); }

std::vector<int> HostLocks::descriptors() const { return {device_.file.get(), node_.file.get()}; }

void HostLocks::release_node() const { ::flock(node_.file.get(), LOCK_UN); }

}  // namespace benchd::server
