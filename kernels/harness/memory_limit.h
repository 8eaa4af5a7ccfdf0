#pragma once

#include <cstddef>
#include <string>

namespace benchd::harness {

// The machine's memory, or less where a cgroup limits a container or a Slurm job. /proc and /sys
// are looked for under `root`.
std::size_t allowed_memory_bytes(const std::string& root = "");

}  // namespace benchd::harness
