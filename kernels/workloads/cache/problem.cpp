#include "kernels/workloads/cache/problem.h"

#include <algorithm>

#include "kernels/harness/base/numbers.h"

namespace benchd::cache {
namespace {

// No GPU's first cache is larger.
constexpr std::size_t first_cache_bytes = 256 << 10;

// A launch is long enough to hide its own cost, and that of filling the caches. An odd number of
// passes loses no bit of the checksum.
Reading in_passes(std::size_t bytes, std::size_t readers, std::size_t window_bytes,
                  std::size_t step) {
  const std::size_t traffic = std::size_t{window_bytes <= first_cache_bytes ? 128U : 32U} << 20;
  const std::size_t passes = traffic / window_bytes | 1U;
  const std::size_t spacing = round_up(divide_up(bytes, readers), grain_bytes);
  const auto vectors = [](std::size_t size) {
    return static_cast<std::uint32_t>(size / vector_bytes);
  };
  return {.readers = static_cast<std::uint32_t>(readers),
          .buffer = vectors(bytes),
          .window = vectors(window_bytes),
          .spacing = vectors(spacing),
          .count = vectors(round_up(passes * window_bytes, step * vector_bytes))};
}

}  // namespace

Reading reading_on_cpu(std::size_t bytes, std::size_t readers) {
  return in_passes(bytes, readers, round_up(divide_up(bytes, readers), grain_bytes), 1);
}

Reading reading_on_gpu(std::size_t bytes, std::size_t readers, std::size_t step) {
  if (bytes <= first_cache_bytes) {
    return in_passes(bytes, readers, bytes, step);
  }
  const std::size_t share = round_up(divide_up(bytes, readers), grain_bytes);
  Reading reading = in_passes(bytes, readers, share, step);
  reading.skips_first_cache = share <= 4 * first_cache_bytes;
  return reading;
}

}  // namespace benchd::cache
