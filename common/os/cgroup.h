#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

// The limits that containers, Slurm and systemd put on this process. `root` holds proc and sys.
namespace benchd {

// The machine's memory, or less where a cgroup says so.
std::size_t allowed_memory_bytes(const std::string& root = "");

// A ration of CPU time, which leaves the affinity mask whole.
struct CpuQuota {
  double cpus = 0;
  // Periods in which the ration ran out, so far.
  std::uint64_t throttled_periods = 0;
};

// The least at any level. Nothing if there is none.
std::optional<CpuQuota> cpu_quota(const std::string& root = "");

}  // namespace benchd
