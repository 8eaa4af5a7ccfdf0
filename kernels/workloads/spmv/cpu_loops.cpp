// The CPU's scalar kernels: three textbook loops, and the tuned product for CSR.

#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/workloads/spmv/cpu_kernels.h"
#include "kernels/workloads/spmv/matrix.h"

namespace benchd::spmv {
namespace {

template <typename T>
T sum_entries(const Operands& a, Index first, Index end) {
  const auto* values = static_cast<const T*>(a.values);
  const auto* x = static_cast<const T*>(a.x);
  T sum{};
  for (Index k = first; k < end; ++k) {
    sum += values[k] * x[a.column[k]];
  }
  return sum;
}

template <typename T>
void multiply_block_row(const Operands& a, Index block_row) {
  const std::size_t size = a.block_size;
  std::array<T, max_block_size> sums{};
  for (Index block = a.row_start[block_row]; block < a.row_start[block_row + 1]; ++block) {
    const T* values = static_cast<const T*>(a.values) + block * size * size;
    const T* x = static_cast<const T*>(a.x) + a.column[block] * size;
    for (std::size_t c = 0; c < size; ++c) {
      for (std::size_t r = 0; r < size; ++r) {
        sums[r] += values[c * size + r] * x[c];
      }
    }
  }
  std::copy_n(sums.begin(), size, static_cast<T*>(a.y) + block_row * size);
}

// Four sums, so that a long row is not bound by the latency of an addition.
template <typename T>
T sum_entries_by_fours(const Operands& a, Index first, Index end) {
  constexpr Index lanes = 4;
  constexpr Index prefetch_entries = 256;
  const auto* values = static_cast<const T*>(a.values);
  const auto* x = static_cast<const T*>(a.x);
  std::array<T, lanes> sums{};
  for (; first + lanes <= end; first += lanes) {
    __builtin_prefetch(values + first + prefetch_entries);
    __builtin_prefetch(a.column + first + prefetch_entries);
    for (Index lane = 0; lane < lanes; ++lane) {
      sums[lane] += values[first + lane] * x[a.column[first + lane]];
    }
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]) + sum_entries<T>(a, first, end);
}

template <typename T>
void multiply_tiles(const Operands a, const TileOperands& tiling) {
  auto* y = static_cast<T*>(a.y);
  auto* piece_sums = static_cast<T*>(tiling.piece_sums);
  // Tiles hold equal numbers of entries, but short rows cost more for each.
#pragma omp parallel for schedule(guided, 8) firstprivate(a)
  for (Index k = 0; k < tiling.tile_count; ++k) {
    const Tile tile = tiling.tiles[k];
    if (tile.first_row == tile.end_row) {
      piece_sums[k] = sum_entries_by_fours<T>(a, tile.first_entry, tile.end_entry);
    }
    for (Index row = tile.first_row; row < tile.end_row; ++row) {
      y[row] = sum_entries_by_fours<T>(a, a.row_start[row], a.row_start[row + 1]);
    }
  }
  for (const LongRow& row : std::span(tiling.long_rows, tiling.long_row_count)) {
    y[row.row] = std::accumulate(piece_sums + row.first_tile, piece_sums + row.end_tile, T{});
  }
}

}  // namespace

void serial_csr_product(const Operands& a) {
  with_scalar(a.type, [&]<typename T>(T /*zero*/) {
    for (Index row = 0; row < a.block_rows; ++row) {
      static_cast<T*>(a.y)[row] = sum_entries<T>(a, a.row_start[row], a.row_start[row + 1]);
    }
  });
}

void csr_product(const Operands& a) {
  with_scalar(a.type, [&]<typename T>(T /*zero*/) {
#pragma omp parallel for schedule(static)
    for (Index row = 0; row < a.block_rows; ++row) {
      static_cast<T*>(a.y)[row] = sum_entries<T>(a, a.row_start[row], a.row_start[row + 1]);
    }
  });
}

void bcsr_product(const Operands& a) {
  with_real(a.type, [&]<typename T>(T /*zero*/) {
#pragma omp parallel for schedule(static)
    for (Index block_row = 0; block_row < a.block_rows; ++block_row) {
      multiply_block_row<T>(a, block_row);
    }
  });
}

void tiled_product(const Operands& a, const TileOperands& tiling) {
  with_scalar(a.type, [&]<typename T>(T /*zero*/) { multiply_tiles<T>(a, tiling); });
}

}  // namespace benchd::spmv
