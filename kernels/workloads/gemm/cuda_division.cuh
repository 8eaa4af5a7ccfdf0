#pragma once

// What all tuned kernels share: which part of the product a block has, and where its sums go. No
// sum's order depends on timing, so C repeats to the bit.

#include <cuda_runtime.h>

#include <type_traits>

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

// Tiles go down bands of a few, so those that run together share rows and columns in L2. Bands
// go to and fro, so each begins with the columns that are still there.
__device__ __forceinline__ Corner tile_corner(const Division& division, unsigned tile) {
  constexpr unsigned band_height = 8;
  const unsigned top = tile / (band_height * division.tiles_across) * band_height;
  const unsigned within = tile % (band_height * division.tiles_across);
  const unsigned height = min(band_height, division.tiles_down - top);
  const unsigned along = within / height;
  const unsigned column = top / band_height % 2 == 0 ? along : division.tiles_across - 1 - along;
  return {static_cast<int>(top + within % height) * division.tile_rows,
          static_cast<int>(column) * division.tile_columns};
}

// A block's tile and its stretch of k.
struct Share {
  Corner corner;
  int begin;
  int depth;
};

__device__ __forceinline__ Share share_of(const Division& division, const Shape& shape,
                                          unsigned block) {
  const int k = static_cast<int>(shape.k);
  unsigned tile = block;
  int begin = 0;
  int depth = k;
  if (tile >= division.whole_tiles) {
    const unsigned part = (tile - division.whole_tiles) / division.split_tiles;
    tile -= part * division.split_tiles;
    begin = static_cast<int>(part) * division.part_depth;
    depth = min(division.part_depth, k - begin);
  }
  return {tile_corner(division, tile), begin, depth};
}

// The next kernel may be launched meanwhile, if it is launched early.
__device__ __forceinline__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// A kernel that is launched early calls this before it touches the GPU's memory.
__device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <typename... Arguments>
void launch_early(void (*kernel)(Arguments...), cudaLaunchConfig_t config, bool is_early,
                  const Arguments&... arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  config.attrs = &early;
  config.numAttrs = is_early ? 1 : 0;
  cudaLaunchKernelEx(&config, kernel, arguments...);
}

// For a kernel that takes the CudaProduct, has a block for each share, and awaits the one before.
inline std::function<void()> bind_early(const CudaKernel& kernel, const CudaProduct& product,
                                        unsigned /*resident_blocks*/) {
  const cudaLaunchConfig_t config{static_cast<unsigned>(product.division.blocks()),
                                  static_cast<unsigned>(kernel.threads), kernel.shared_bytes};
  return [=] {
    launch_early(reinterpret_cast<void (*)(CudaProduct)>(kernel.function), config, product.is_early,
                 product);
  };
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

template <typename Entry>
__device__ __forceinline__ Destination<Entry> tile_of_c(Entry* c, const Shape& shape,
                                                        Corner corner) {
  return {c + corner.row * shape.n + corner.column, shape.n, static_cast<int>(shape.m) - corner.row,
          static_cast<int>(shape.n) - corner.column};
}

// For a block that has a part of a split tile.
template <typename Sum>
__device__ __forceinline__ Destination<Sum> room_for_part(Sum* partial_sums,
                                                          const Division& division,
                                                          const Shape& shape, Corner corner,
                                                          unsigned block) {
  return {partial_sums + std::size_t{block - division.whole_tiles} * division.part_entries,
          static_cast<std::size_t>(division.tile_columns), static_cast<int>(shape.m) - corner.row,
          static_cast<int>(shape.n) - corner.column};
}

// Calls `use` with this block's Destination, whose type differs if C is narrower than its sums.
template <typename Entry, typename Sum, typename Use>
__device__ __forceinline__ void with_destination(const CudaProduct& product, Corner corner,
                                                 const Use& use) {
  const Shape& shape = product.problem.shape;
  const bool is_whole = blockIdx.x < product.division.whole_tiles;
  const auto c = tile_of_c(static_cast<Entry*>(product.matrices.c), shape, corner);
  const auto part = room_for_part(static_cast<Sum*>(product.partial_sums), product.division, shape,
                                  corner, blockIdx.x);
  if constexpr (std::is_same_v<Entry, Sum>) {
    use(is_whole ? Destination<Sum>(c) : Destination<Sum>(part));
  } else {
    is_whole ? use(c) : use(part);
  }
}

// A tile in shared memory, once for each group of threads that had a share of the block's k.
template <typename Real, int Groups, int Rows, int Columns>
struct alignas(16) GroupSums {
  static constexpr int padding = Columns < 16 ? 0 : 4;
  Real sums[Groups][Rows][Columns + padding];

  // Neighbouring threads store neighbouring entries, which suits rows of any alignment.
  template <int Threads, typename Entry>
  __device__ __forceinline__ void add_into(const Destination<Entry>& destination) const {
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

}  // namespace benchd::gemm
