#include "kernels/workloads/cache/problem.h"

#include <algorithm>

#include "kernels/harness/base/numbers.h"

namespace benchd::cache {
namespace {

// More than any GPU's first cache can keep a part of.
constexpr std::size_t least_gpu_window_bytes = 1 << 20;

// A launch is long enough to hide its own cost, and that of filling the caches. An odd number of
// passes loses no bit of the checksum.
Reading in_passes(std::size_t bytes, std::size_t readers, std::size_t window_bytes,
                  std::size_t step) {
  const std::size_t traffic = std::size_t{window_bytes <= (256 << 10) ? 128U : 32U} << 20;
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
  const std::size_t share = round_up(divide_up(bytes, readers), grain_bytes);
  return in_passes(bytes, readers, std::min(bytes, std::max(share, least_gpu_window_bytes)), step);
}

}  // namespace benchd::cache
