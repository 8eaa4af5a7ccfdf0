#pragma once

#include <cstddef>
#include <cstdint>

#include "server/analysis/health/robust.h"

// A series against its own past.
namespace benchd::server {

enum class Certainty : std::uint8_t { none, suspected, confirmed };

struct Shift {
  Certainty certainty = Certainty::none;
  // The new level less the normal one.
  double change = 0;
  // The first run at the new level.
  std::size_t began = 0;
};

struct Course {
  // Confirmed if the series is off its normal level; else suspected if its newest runs may be.
  Shift shift;
  // The first run since its last confirmed change.
  std::size_t present_begin = 0;
  // The same, counting a suspected change as well.
  std::size_t newest_begin = 0;
  double noise = 0;
};

// Normal is the level that the series began at, however long ago, or a faster one that it then held
// for long. `series_count` series are being tested in all. `runs` must not be empty.
Course follow_course(Levels runs, const NoisePool& pool, std::size_t series_count);

}  // namespace benchd::server
