#pragma once

#include <string>
#include <vector>

#include "common/file_descriptor.h"

namespace benchd::client {

struct Surroundings {
  pid_t daemon = 0;
  // Such as "CUDA_VISIBLE_DEVICES" or "CPU affinity".
  std::vector<std::string> differences;
};

// A per-user daemon sees the devices that the benchctl which started it saw. This finds out where
// those differ from what this process would see.
Surroundings compare_surroundings(const FileDescriptor& daemon_socket);

}  // namespace benchd::client
