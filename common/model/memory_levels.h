#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/roofline.pb.h"

// The levels of a device's memory, as a sweep of sizes shows them. docs/workloads/cache.md gives
// the rules.
namespace benchd {

struct MemoryProbe {
  v1::MemoryPoint point;
  // By the device's word, the size of buffer that would fill each level in this kind of probe.
  std::map<v1::MemoryLevel, std::uint64_t> claims;
};

// Nothing unless the result is timed, and only read a buffer whose size it tells.
std::optional<MemoryProbe> memory_probe(const v1::Result& result);

// The best of each kind at each size, by size.
std::vector<v1::MemoryPoint> memory_curve(std::span<const MemoryProbe> probes);
// The nearest first.
std::vector<v1::BandwidthCeiling> find_levels(std::span<const MemoryProbe> probes);

// "shared", "L2" or "memory".
std::string level_name(v1::MemoryLevel level);

}  // namespace benchd
