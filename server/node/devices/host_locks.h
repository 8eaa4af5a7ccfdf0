#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/os/file_descriptor.h"

namespace benchd::server {

// One job's claim on a device, against the other daemons of this host: the device's lock, then the
// node's. A lock is released when the claim and every worker that inherited it are gone.
class HostLocks {
 public:
  // Creates the directory and the files as needed, for every user of the host to share.
  HostLocks(const std::filesystem::path& directory, const std::string& device, bool whole_node);

  // Never waits. After a refusal it keeps its place in line, so call it again or destroy it.
  bool try_acquire();
  [[nodiscard]] std::vector<int> descriptors() const;
  // Takes the node's lock back from a worker that will not die, which then keeps only its device.
  void release_node() const;

 private:
  // flock has no queue. Whoever waits for the lock holds `turn`, which keeps newcomers out, the
  // present holder's next job among them.
  struct Lock {
    Lock(const FileDescriptor& directory, const std::string& name, bool is_exclusive);
    bool try_acquire();

    FileDescriptor turn;
    FileDescriptor file;
    bool exclusive;
    bool held = false;
  };

  HostLocks(const FileDescriptor& directory, const std::string& device, bool whole_node);

  Lock device_;
  Lock node_;
};

}  // namespace benchd::server
