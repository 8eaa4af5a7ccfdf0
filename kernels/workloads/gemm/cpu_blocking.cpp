#include "kernels/workloads/gemm/cpu_blocking.h"

#include <unistd.h>

#include <algorithm>
#include <limits>

namespace benchd::gemm {
namespace {

Range nth_share(std::size_t total, std::size_t unit, std::size_t index, std::size_t shares) {
  const std::size_t units = divide_up(total, unit);
  return {units * index / shares * unit, std::min(total, units * (index + 1) / shares * unit)};
}

}  // namespace

int useful_threads(const Shape& shape, int threads) {
  // Some microseconds of one core's work, which is what a parallel region costs.
  constexpr double multiply_adds_per_thread = 1 << 17;
  const double work = static_cast<double>(shape.m * shape.n) * static_cast<double>(shape.k);
  return static_cast<int>(std::clamp<double>(work / multiply_adds_per_thread, 1, threads));
}

std::vector<int> teams_to_try(const Shape& shape, int threads) {
  // An entry that comes from memory takes about as long as so many multiply-adds.
  constexpr double entry_cost = 16;
  const auto [m, n, k] = shape;
  const double work = static_cast<double>(m * n) * static_cast<double>(k) +
                      entry_cost * static_cast<double>((m + n) * k + m * n);
  if (threads == 1 || work < 0x1p16) {
    return {1};
  }
  return work < 0x1p22 ? std::vector{1, threads} : std::vector{threads};
}

std::vector<Region> divide_among_threads(const Shape& shape, const TileShape& tile, int threads) {
  const std::size_t row_units = divide_up(shape.m, tile.rows);
  const std::size_t column_units = divide_up(shape.n, tile.lanes);
  const auto team = static_cast<std::size_t>(threads);

  std::size_t down = 1;
  std::size_t across = 1;
  std::size_t least_cost = std::numeric_limits<std::size_t>::max();
  for (std::size_t bands = 1; bands <= std::min(team, row_units); ++bands) {
    const std::size_t strips = std::min(team / bands, column_units);
    const std::size_t cost = (divide_up(row_units, bands) * tile.rows + packing_rows) *
                             (divide_up(column_units, strips) * tile.lanes + copying_columns);
    if (cost < least_cost) {
      least_cost = cost;
      down = bands;
      across = strips;
    }
  }

  std::vector<Region> regions;
  regions.reserve(down * across);
  for (std::size_t i = 0; i < down * across; ++i) {
    regions.push_back({.rows = nth_share(shape.m, tile.rows, i / across, down),
                       .columns = nth_share(shape.n, tile.lanes, i % across, across)});
  }
  return regions;
}

std::size_t even_piece(std::size_t total, std::size_t limit, std::size_t unit) {
  const std::size_t units = divide_up(total, unit);
  const std::size_t pieces = divide_up(units, std::max<std::size_t>(1, limit / unit));
  return divide_up(units, pieces) * unit;
}

std::size_t packed_block_bytes() {
  // The rest is for A and C on their way through. The system reports 0 if it does not know.
  const long cache_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return static_cast<std::size_t>(std::clamp(cache_bytes, 256L << 10, 2L << 20)) * 2 / 3;
}

}  // namespace benchd::gemm
