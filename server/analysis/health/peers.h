#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "server/analysis/health/steps.h"

// Devices against the others of their model.
namespace benchd::server {

// A series of one of the devices.
struct PeerSeries {
  // Both are counted from 0. Series of one task do the same work in the same way.
  std::size_t device = 0;
  std::size_t task = 0;
  // Those at its present level; not empty.
  Levels runs;
  double noise = 0;
};

struct Standing {
  Certainty certainty = Certainty::none;
  // Its level less the median of the others'.
  double difference = 0;
  std::size_t peer_count = 0;
};

// One for each series, in the same order. A series stands out by itself, or because its device does
// across all its tasks. `series_count` series and `device_count` devices are being tested in all.
std::vector<Standing> compare_peers(std::span<const PeerSeries> series, const NoisePool& pool,
                                    std::size_t series_count, std::size_t device_count);

}  // namespace benchd::server
