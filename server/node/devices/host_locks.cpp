#include "server/node/devices/host_locks.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/os/file_descriptor.h"
#include "storage/files/digest.h"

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

// Like flock, it belongs to the open file. Where the kernel offers no such lock, nobody holds it.
bool try_lock_byte(const FileDescriptor& file, off_t byte, short type) {
  struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return ::fcntl(file.get(), F_OFD_SETLK, &range) == 0 || errno != EAGAIN;
}

}  // namespace

HostLocks::Latch::Latch(const FileDescriptor& directory, const std::string& name)
    : file(open_lock_file(directory, name)),
      twin(std::stoll(storage::sha256(name).substr(0, 15), nullptr, 16)) {}

bool HostLocks::Latch::try_take(const FileDescriptor& twins, bool exclusive) const {
  return try_flock(file, exclusive ? LOCK_EX : LOCK_SH) &&
         try_lock_byte(twins, twin, exclusive ? F_WRLCK : F_RDLCK);
}

void HostLocks::Latch::release(const FileDescriptor& twins) const {
  try_lock_byte(twins, twin, F_UNLCK);
  ::flock(file.get(), LOCK_UN);
}

HostLocks::Lock::Lock(const FileDescriptor& directory, const std::string& name, bool is_exclusive)
    : turn(directory, name + ".turn"), latch(directory, name + ".lock"), exclusive(is_exclusive) {}

bool HostLocks::Lock::try_acquire(const FileDescriptor& twins) {
  if (!held && turn.try_take(twins, true) && latch.try_take(twins, exclusive)) {
    held = true;
    turn.release(twins);
  }
  return held;
}

HostLocks::HostLocks(const std::filesystem::path& directory, const std::string& device,
                     bool whole_node, const std::filesystem::path& twins)
    : HostLocks(open_lock_directory(directory), device, whole_node, twins) {}

HostLocks::HostLocks(const FileDescriptor& directory, const std::string& device, bool whole_node,
                     const std::filesystem::path& twins)
    : twins_(::open(twins.c_str(), O_RDWR | O_CLOEXEC)),
      device_(directory, device, true),
      node_(directory, "node", whole_node) {}

// Only running jobs hold the node's lock, so this order cannot deadlock.
bool HostLocks::try_acquire() { return device_.try_acquire(twins_) && node_.try_acquire(twins_); }

std::vector<int> HostLocks::descriptors() const {
  std::vector all{device_.latch.file.get(), node_.latch.file.get(), twins_.get()};
  std::erase(all, -1);
  return all;
}

void HostLocks::release_node() const { node_.latch.release(twins_); }

}  // namespace benchd::server
