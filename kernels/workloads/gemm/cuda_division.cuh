#pragma once

// What all tuned kernels share: which part of the product a block has, where its sums go, and the
// kernel that adds up the parts of split tiles. No sum's order depends on timing, so C repeats to
// the bit.

#include "kernels/workloads/gemm/cuda_kernels.h"

namespace benchd::gemm {

// `Count` values that move as one access.
template <typename Real, int Count>
struct alignas(Count * sizeof(Real)) Chunk {
  Real values[Count];
};

template <typename Real>
constexpr int widest_chunk = 16 / sizeof(Real);

struct Corner {
  int row;
  int column;
};

// Tiles go down bands of a few, so those that run together share rows and columns in L2.
__device__ __forceinline__ Corner tile_corner(const Division& division, unsigned tile) {
  constexpr unsigned band_height = 8;
  const unsigned top = tile / (band_height * division.tiles_across) * band_height;
  const unsigned within = tile % (band_height * division.tiles_across);
  const unsigned height = min(band_height, division.tiles_down - top);
  return {static_cast<int>(top + within % height) * division.tile_rows,
          static_cast<int>(within / height) * division.tile_columns};
}

// A block's tile and its stretch of k.
struct Share {
  Corner corner;
  int begin;
  int depth;
};

template <typename Real>
__device__ __forceinline__ Share take_share(const DividedProduct<Real>& product) {
  const Division& division = product.division;
  const int k = static_cast<int>(product.operands.shape.k);
  unsigned tile = blockIdx.x;
  int begin = 0;
  int depth = k;
  if (tile >= division.whole_tiles) {
    const unsigned part = (tile - division.whole_tiles) / division.split_tiles;
    tile -= part * division.split_tiles;
    begin = static_cast<int>(part) * division.part_depth;
    depth = min(division.part_depth, k - begin);
#if __CUDA_ARCH__ >= 900
    // add_parts may be launched meanwhile. It waits for this kernel's end.
    asm volatile("griddepcontrol.launch_dependents;");
#endif
  }
  return {tile_corner(division, tile), begin, depth};
}

// Where a tile's sums go, and how many of its rows and columns lie within C.
template <typename Real>
struct Destination {
  Real* origin;
  std::size_t stride;
  int rows;
  int columns;

  template <bool IsAligned, int Count>
  __device__ __forceinline__ void store(int row, int column,
                                        const Chunk<Real, Count>& chunk) const {
    if (row >= rows || column >= columns) {
      return;
    }
    Real* const first = origin + row * stride + column;
    if constexpr (IsAligned) {
      *reinterpret_cast<Chunk<Real, Count>*>(first) = chunk;
    } else {
#pragma unroll
      for (int j = 0; j < Count; ++j) {
        if (column + j < columns) {
          first[j] = chunk.values[j];
        }
      }
    }
  }

  __device__ __forceinline__ void store(int row, int column, Real sum) const {
    store<true>(row, column, Chunk<Real, 1>{{sum}});
  }
};

template <typename Real>
__device__ __forceinline__ Destination<Real> tile_of_c(const Operands<Real>& operands,
                                                       Corner corner) {
  const Shape& shape = operands.shape;
  return {operands.c + corner.row * shape.n + corner.column, shape.n,
          static_cast<int>(shape.m) - corner.row, static_cast<int>(shape.n) - corner.column};
}

template <typename Real>
__device__ __forceinline__ Destination<Real> destination_of_block(
    const DividedProduct<Real>& product, Corner corner) {
  const Division& division = product.division;
  Destination<Real> destination = tile_of_c(product.operands, corner);
  if (blockIdx.x >= division.whole_tiles) {
    destination.origin =
        product.partial_sums + (blockIdx.x - division.whole_tiles) * division.part_entries;
    destination.stride = division.tile_columns;
  }
  return destination;
}

// A tile in shared memory, once for each group of threads that had a share of the block's k.
template <typename Real, int Groups, int Rows, int Columns>
struct alignas(16) GroupSums {
  static constexpr int padding = Columns < 16 ? 0 : 4;
  Real sums[Groups][Rows][Columns + padding];

  // Neighbouring threads store neighbouring entries, which suits rows of any alignment.
  template <int Threads>
  __device__ __forceinline__ void add_into(const Destination<Real>& destination) const {
    __syncthreads();
#pragma unroll 8
    for (unsigned first = 0; first < Rows * Columns; first += Threads) {
      const int row = (first + threadIdx.x) / Columns;
      const int column = (first + threadIdx.x) % Columns;
      if (Rows * Columns % Threads == 0 || row < Rows) {
        Real sum = sums[0][row][column];
#pragma unroll
        for (int group = 1; group < Groups; ++group) {
          sum += sums[group][row][column];
        }
        destination.store(row, column, sum);
      }
    }
  }
};

constexpr unsigned adding_threads = 256;

// The grid's y is the split tile. Threads along x have a chunk of it each, and those along y share
// out its parts.
template <typename Real>
__global__ void __launch_bounds__(adding_threads) add_parts(const DividedProduct<Real> product) {
  constexpr int chunk = widest_chunk<Real>;
  using Values = Chunk<Real, chunk>;
  __shared__ Values subtotals[adding_threads];
  const Division& division = product.division;
  const Destination<Real> c =
      tile_of_c(product.operands, tile_corner(division, division.whole_tiles + blockIdx.y));
  const int width = division.tile_columns;
  const int entry = (blockIdx.x * blockDim.x + threadIdx.x) * chunk;
  const int row = entry / width;
  const int column = entry % width;
  const bool exists = row < min(c.rows, division.tile_rows) && column < c.columns;
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif

  Values total{};
  const auto add = [&](const Values values) {
#pragma unroll
    for (int j = 0; j < chunk; ++j) {
      total.values[j] += values.values[j];
    }
  };
  if (exists) {
#pragma unroll 4
    for (unsigned part = threadIdx.y; part < division.parts; part += blockDim.y) {
      add(*reinterpret_cast<const Values*>(
          product.partial_sums +
          (part * division.split_tiles + blockIdx.y) * division.part_entries + entry));
    }
  }
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
    if (threadIdx.y >= half && threadIdx.y < 2 * half) {
      subtotals[thread] = total;
    }
    __syncthreads();
    if (threadIdx.y < half) {
      add(subtotals[thread + half * blockDim.x]);
    }
  }
  if (!exists || threadIdx.y > 0) {
    return;
  }
  if (width % chunk == 0 && c.stride % chunk == 0) {
    c.template store<true>(row, column, total);
    return;
  }
#pragma unroll
  for (int j = 0; j < chunk; ++j) {
    if (entry + j < division.tile_rows * width) {
      c.store((entry + j) / width, (entry + j) % width, total.values[j]);
    }
  }
}

}  // namespace benchd::gemm
