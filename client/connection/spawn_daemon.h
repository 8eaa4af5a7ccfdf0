#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "common/file_descriptor.h"

namespace benchd::client {

// Starts the benchd that lies beside this program. It keeps this process's environment, CPU
// affinity and cgroup, but no terminal, directory, descriptor or signal state.
pid_t spawn_daemon(const std::vector<std::string>& flags, const FileDescriptor& log);

}  // namespace benchd::client
