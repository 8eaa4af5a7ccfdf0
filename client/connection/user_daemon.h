#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "client/connection/server.h"
#include "common/os/file_descriptor.h"

namespace benchd::client {

// Starts the benchd that lies beside this program. It keeps this process's environment, CPU
// affinity and cgroup, but no terminal, directory, descriptor or signal state.
pid_t spawn_daemon(const std::vector<std::string>& flags, const FileDescriptor& log);

struct Surroundings {
  pid_t daemon = 0;
  // Such as "CUDA_VISIBLE_DEVICES" or "CPU affinity".
  std::vector<std::string> differences;
};

// A per-user daemon sees the devices that the benchctl which started it saw. This finds out where
// those differ from what this process would see.
Surroundings compare_surroundings(const FileDescriptor& daemon_socket);

// Connects to this user's daemon on this host, starting it first if it is not running.
FileDescriptor connect_to_user_daemon(const Notify& notify);

}  // namespace benchd::client
