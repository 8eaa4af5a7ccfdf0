#pragma once

// What the tuned kernels share: which tile of C a block has, and the asynchronous copies that bring
// slices of A and B into shared memory some stages ahead of the arithmetic.

#include "kernels/workloads/gemm/problem.h"

namespace benchd::gemm {

// `Count` values that move as one access.
template <typename Real, int Count>
struct alignas(Count * sizeof(Real)) Chunk {
  Real values[Count];
};

// Without `is_present` it reads nothing and writes zeros.
template <int Count, typename Real>
__device__ __forceinline__ void copy_async(Real* shared, const Real* global, bool is_present) {
#if __CUDA_ARCH__ >= 800
  constexpr int bytes = Count * sizeof(Real);
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  const int source_bytes = is_present ? bytes : 0;
  if constexpr (bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(global),
                 "r"(source_bytes));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(global),
                 "n"(bytes), "r"(source_bytes));
  }
#else
  using Values = Chunk<Real, Count>;
  *reinterpret_cast<Values*>(shared) =
      is_present ? *reinterpret_cast<const Values*>(global) : Values{};
#endif
}

__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

// Returns when the whole block's copies have landed, but for the `Pending` latest groups.
template <int Pending>
__device__ __forceinline__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
  __syncthreads();
}

struct Corner {
  int row;
  int column;
};

// Blocks go down bands of a few tiles, so those that run together share rows and columns in L2.
template <typename Tile>
__device__ __forceinline__ Corner tile_corner(const Shape& shape) {
  constexpr unsigned band_height = 8;
  const unsigned down = (static_cast<unsigned>(shape.m) + Tile::rows - 1) / Tile::rows;
  const unsigned across = (static_cast<unsigned>(shape.n) + Tile::columns - 1) / Tile::columns;
  const unsigned top = blockIdx.x / (band_height * across) * band_height;
  const unsigned within = blockIdx.x % (band_height * across);
  const unsigned height = min(band_height, down - top);
  return {static_cast<int>((top + within % height) * Tile::rows),
          static_cast<int>(within / height * Tile::columns)};
}

// Walks along k. The short slice comes first, so that no later one needs a test. Rows and columns
// beyond the matrix read its last ones again, and their results are never stored.
template <typename Tile>
class SliceCopier {
 public:
  using Real = typename Tile::Real;

  __device__ SliceCopier(const Operands<Real>& operands, Corner corner)
      : n_(static_cast<int>(operands.shape.n)), left_(static_cast<int>(operands.shape.k)) {
    const int last_row = static_cast<int>(operands.shape.m) - 1;
#pragma unroll
    for (int pass = 0; pass < a_passes; ++pass) {
      const int row = min(corner.row + a_row() + pass * a_rows_per_pass, last_row);
      a_[pass] = operands.a + row * operands.shape.k + a_depth();
    }
    b_ = operands.b + b_depth() * operands.shape.n +
         min(corner.column + b_column(), n_ - Tile::b_chunk);
  }

  __device__ __forceinline__ void copy_first(Real* stage) {
    copy<true>(stage, (left_ - 1) % Tile::depth + 1);
    commit_copies();
  }

  __device__ __forceinline__ void copy_next(Real* stage) {
    if (left_ > 0) {
      copy<false>(stage, Tile::depth);
    }
    commit_copies();
  }

 private:
  static constexpr int a_threads_per_row = 8;
  static constexpr int a_rows_per_pass = Tile::threads / a_threads_per_row;
  static constexpr int a_passes = Tile::rows / a_rows_per_pass;
  static constexpr int b_threads_per_row = Tile::columns / Tile::b_chunk;
  static constexpr int b_rows_per_pass = Tile::threads / b_threads_per_row;

  static __device__ int a_row() { return threadIdx.x / a_threads_per_row; }
  static __device__ int a_depth() { return threadIdx.x % a_threads_per_row * Tile::a_chunk; }
  static __device__ int b_depth() { return threadIdx.x / b_threads_per_row; }
  static __device__ int b_column() { return threadIdx.x % b_threads_per_row * Tile::b_chunk; }

  template <bool MayBeShort>
  __device__ __forceinline__ void copy(Real* stage, int depth) {
#pragma unroll
    for (int pass = 0; pass < a_passes; ++pass) {
#pragma unroll
      for (int p = 0; p < Tile::depth; p += a_threads_per_row * Tile::a_chunk) {
        copy_async<Tile::a_chunk>(
            stage + Tile::a_index(a_row() + pass * a_rows_per_pass, a_depth() + p), a_[pass] + p,
            !MayBeShort || a_depth() + p < depth);
      }
      a_[pass] += depth;
    }
#pragma unroll
    for (int p = 0; p < Tile::depth; p += b_rows_per_pass) {
      copy_async<Tile::b_chunk>(stage + Tile::b_index(b_depth() + p, b_column()),
                                b_ + static_cast<long long>(p) * n_,
                                !MayBeShort || b_depth() + p < depth);
    }
    b_ += static_cast<long long>(depth) * n_;
    left_ -= depth;
  }

  const Real* a_[a_passes];
  const Real* b_;
  int n_;
  int left_;
};

// Stores neighbouring entries of a row of C, leaving out those beyond the matrix.
template <bool IsAligned, typename Real, int Count>
__device__ __forceinline__ void store_chunk(const Operands<Real>& operands, int row, int column,
                                            const Chunk<Real, Count>& chunk) {
  const int n = static_cast<int>(operands.shape.n);
  if (row >= static_cast<int>(operands.shape.m) || column >= n) {
    return;
  }
  Real* c = operands.c + row * operands.shape.n + column;
  if constexpr (IsAligned) {
    *reinterpret_cast<Chunk<Real, Count>*>(c) = chunk;
  } else {
#pragma unroll
    for (int j = 0; j < Count; ++j) {
      if (column + j < n) {
        c[j] = chunk.values[j];
      }
    }
  }
}

// The pipeline around a warp's arithmetic. `Warp` has the sums and two sets of fragments: while it
// multiplies one, the other is loaded, also across the barrier between two slices.
template <typename Warp>
__global__ void __launch_bounds__(Warp::threads, 1)
    multiply_tiles(const Operands<typename Warp::Real> operands) {
  using Real = typename Warp::Real;
  extern __shared__ float4 shared_memory[];
  Real* const stages = reinterpret_cast<Real*>(shared_memory);
  constexpr int all_stages = Warp::stages * Warp::stage_size;

  const Corner corner = tile_corner<Warp>(operands.shape);
  SliceCopier<Warp> copier(operands, corner);
  copier.copy_first(stages);
#pragma unroll
  for (int stage = 1; stage < Warp::stages - 1; ++stage) {
    copier.copy_next(stages + stage * Warp::stage_size);
  }
  await_copies<Warp::stages - 2>();

  Warp warp;
  int reading = 0;
  int writing = all_stages - Warp::stage_size;
  warp.load(stages, 0);
#pragma unroll 1
  for (int left = static_cast<int>(operands.shape.k); left > 0; left -= Warp::depth) {
#pragma unroll
    for (int step = 0; step < Warp::steps; ++step) {
      if (step == Warp::steps - 1) {
        await_copies<Warp::stages - 2>();
        writing = reading;
        reading = reading + Warp::stage_size == all_stages ? 0 : reading + Warp::stage_size;
      }
      warp.load(stages + reading, (step + 1) % Warp::steps);
      if (step == 0) {
        copier.copy_next(stages + writing);
      }
      warp.multiply(step);
    }
  }
  warp.store(operands, corner);
}

}  // namespace benchd::gemm
