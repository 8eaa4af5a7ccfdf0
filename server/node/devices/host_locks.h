#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/os/file_descriptor.h"

namespace benchd::server {

// Slurm can give each job a /tmp of its own, and no other folder is both writable and shared on
// every host. This file is, and nobody else has a reason to lock it.
inline constexpr const char* twins_of_usual_locks = "/dev/full";

// One job's claim on a device, against the other daemons of this host: the device's lock, then the
// node's. A lock is released when the claim and every worker that inherited it are gone.
class HostLocks {
 public:
  // Creates the directory and the files as needed, for every user of the host to share.
  // Each lock is also taken on a byte of `twins`, if that is given.
  HostLocks(const std::filesystem::path& directory, const std::string& device, bool whole_node,
            const std::filesystem::path& twins = {});

  // Never waits. After a refusal it keeps its place in line, so call it again or destroy it.
  bool try_acquire();
  [[nodiscard]] std::vector<int> descriptors() const;
  // Takes the node's lock back from a worker that will not die, which then keeps only its device.
  void release_node() const;

 private:
  struct Latch {
    Latch(const FileDescriptor& directory, const std::string& name);
    [[nodiscard]] bool try_take(const FileDescriptor& twins, bool exclusive) const;
    void release(const FileDescriptor& twins) const;

    FileDescriptor file;
    off_t twin;
  };

  // flock has no queue. Whoever waits for the lock holds `turn`, which keeps newcomers out, the
  // present holder's next job among them.
  struct Lock {
    Lock(const FileDescriptor& directory, const std::string& name, bool is_exclusive);
    bool try_acquire(const FileDescriptor& twins);

    Latch turn;
    Latch latch;
    bool exclusive;
    bool held = false;
  };

  HostLocks(const FileDescriptor& directory, const std::string& device, bool whole_node,
            const std::filesystem::path& twins);

  FileDescriptor twins_;
  Lock device_;
  Lock node_;
};

}  // namespace benchd::server
