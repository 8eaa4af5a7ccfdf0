#include "storage/files/state_directory.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <thread>
#include <utility>

#include "common/os/file_descriptor.h"

namespace benchd::storage {
namespace {

void create_private_directory(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::create_directories(path, error)) {
    // The group may pass through, to reach a socket kept here.
    using std::filesystem::perms;
    std::filesystem::permissions(path, perms::owner_all | perms::group_exec, error);
  }
  if (error) {
    fail(ErrorKind::internal, "cannot create the state directory {}: {}; --state-dir names another",
         path.native(), error.message());
  }
}

// The file holds the owner's process id, and nothing while the owner is starting or stopping.
void take_state_lock(const FileDescriptor& lock, const std::filesystem::path& file) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  while (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      fail_system_call("lock", file.native());
    }
    std::string owner;
    std::ifstream(file) >> owner;
    if (!owner.empty() || std::chrono::steady_clock::now() > deadline) {
      fail(ErrorKind::unavailable, "another benchd{} is already using the state directory {}",
           owner.empty() ? "" : " (process " + owner + ")", file.parent_path().native());
    }
    std::this_thread::sleep_for(10ms);
  }
}

// A start needs a little room, for the lock and SQLite's index of its log, even to give a backup.
// So some is held in a file while there is plenty, and let go piece by piece when there is none.
void make_room_to_start(const std::filesystem::path& directory) {
  constexpr off_t piece_bytes = off_t{256} << 10;
  constexpr off_t spare_bytes = 4 * piece_bytes;
  const FileDescriptor spare(
      ::open((directory / "spare").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  std::error_code unknown;
  const std::uintmax_t available = std::filesystem::space(directory, unknown).available;
  if (std::cmp_less(available, piece_bytes)) {
    const off_t held = ::lseek(spare.get(), 0, SEEK_END);
    [[maybe_unused]] const int status =
        ::ftruncate(spare.get(), std::max<off_t>(0, held - piece_bytes));
  } else if (std::cmp_greater(available, 4 * spare_bytes)) {
    ::posix_fallocate(spare.get(), 0, spare_bytes);
  }
}

}  // namespace

StateDirectory::StateDirectory(std::filesystem::path path) : path_(std::move(path)) {
  create_private_directory(path_);
  const std::filesystem::path file = path_ / "benchd.lock";
  lock_ = FileDescriptor(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock_) {
    fail_system_call("open", file.native());
  }
  take_state_lock(lock_, file);
  make_room_to_start(path_);
  const std::string owner = fmt::format("{}\n", ::getpid());
  if (::ftruncate(lock_.get(), 0) != 0 || ::write(lock_.get(), owner.data(), owner.size()) < 0) {
    fail_system_call("write", file.native());
  }
}

bool StateDirectory::is_on_nfs() const {
  struct statfs file_system{};
  return ::fstatfs(lock_.get(), &file_system) == 0 && file_system.f_type == NFS_SUPER_MAGIC;
}

bool StateDirectory::is_shared() const {
  constexpr std::uint32_t lustre = 0x0bd00bd0;
  constexpr std::uint32_t gpfs = 0x47504653;
  constexpr std::uint32_t beegfs = 0x19830326;
  constexpr std::uint32_t ceph = 0x00c36400;
  constexpr std::uint32_t cifs = 0xff534d42;
  constexpr std::uint32_t smb2 = 0xfe534d42;
  constexpr std::uint32_t fuse = 0x65735546;
  constexpr std::array<std::uint32_t, 9> shared{
      NFS_SUPER_MAGIC, V9FS_MAGIC, lustre, gpfs, beegfs, ceph, cifs, smb2, fuse};
  struct statfs file_system{};
  return ::fstatfs(lock_.get(), &file_system) == 0 &&
         std::ranges::count(shared, static_cast<std::uint32_t>(file_system.f_type)) != 0;
}

void StateDirectory::announce_release() const {
  // If this fails, a successor that comes too early is merely refused.
  [[maybe_unused]] const int status = ::ftruncate(lock_.get(), 0);
}

}  // namespace benchd::storage
