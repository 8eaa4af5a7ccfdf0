#pragma once

// The tiled kernels' pipeline: asynchronous copies bring slices of A and B into shared memory some
// stages ahead of the arithmetic.

#include <algorithm>

#include "kernels/workloads/gemm/cuda_division.cuh"

namespace benchd::gemm {

// A block's tile of C. It has `Stages` slices of `Depth` steps along k in shared memory, and
// `Groups` groups of warps share out each slice, which gives a small tile enough warps. Registers
// are rationed so that `Resident` blocks fit a multiprocessor.
template <int Rows, int Columns, int Depth, int Stages, int Groups, int Resident>
struct BlockTile {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int depth = Depth;
  static constexpr int stages = Stages;
  static constexpr int groups = Groups;
  static constexpr int resident = Resident;
  // The lesser operand of a thin tile goes an entry at a time, and so may have any alignment.
  static constexpr bool is_short = 4 * Rows <= Columns;
  static constexpr bool is_narrow = 4 * Columns <= Rows;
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

// Walks along k. The short slice comes first, so that no later one needs a test. Rows and columns
// beyond the matrix read its first ones again, or nothing, and their results are never stored. If
// all read the same one, they would queue for its lines in the L2.
template <typename Tile>
class SliceCopier {
 public:
  using Real = typename Tile::Real;

  __device__ SliceCopier(const CudaProduct& product, const Share& share)
      : n_(static_cast<int>(product.problem.shape.n)),
        b_width_(n_ - share.corner.column - b_column()),
        left_(share.depth) {
    const Shape& shape = product.problem.shape;
#pragma unroll
    for (int pass = 0; pass < a_passes; ++pass) {
      const int row = wrapped(share.corner.row + a_row() + pass * a_rows_per_pass, shape.m);
      a_[pass] =
          static_cast<const Real*>(product.matrices.a) + row * shape.k + share.begin + a_depth();
    }
    b_ = static_cast<const Real*>(product.matrices.b) + (share.begin + b_depth()) * shape.n +
         wrapped(share.corner.column + b_column(), n_);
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
  // As many as keeps the passes, which each need a pointer, to eight.
  static constexpr int a_threads_per_row =
      std::min({Tile::depth / Tile::a_chunk, 8 * Tile::threads / Tile::rows, Tile::a_lanes});
  static constexpr int a_rows_per_pass = Tile::threads / a_threads_per_row;
  static constexpr int a_passes = Tile::rows / a_rows_per_pass;
  // Single entries go up to four to a thread and row, so that they share an address.
  static constexpr int b_copies_per_row = Tile::b_chunk > 1 ? 1
                                                            : std::clamp(Tile::columns / 32, 1, 4);
  static constexpr int b_threads_per_row = Tile::columns / Tile::b_chunk / b_copies_per_row;
  static constexpr int b_rows_per_pass = Tile::threads / b_threads_per_row;
  static_assert(Tile::rows % a_rows_per_pass == 0 && Tile::depth % b_rows_per_pass == 0);

  static __device__ int wrapped(int index, int count) {
    return index < count ? index : index % count;
  }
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
#pragma unroll
      for (int j = 0; j < b_copies_per_row * b_threads_per_row; j += b_threads_per_row) {
        if (j == 0 || j < b_width_) {
          copy_async<Tile::b_chunk>(stage + Tile::b_index(b_depth() + p, b_column() + j),
                                    b_ + static_cast<long long>(p) * n_ + j,
                                    !MayBeShort || b_depth() + p < depth);
        }
      }
    }
    b_ += static_cast<long long>(depth) * n_;
    left_ -= depth;
  }

  const Real* a_[a_passes];
  const Real* b_;
  int n_;
  // The columns from this thread's first to the end of B.
  int b_width_;
  int left_;
};

template <typename Warp>
using TileSums = GroupSums<typename Warp::Real, Warp::groups, Warp::rows, Warp::columns>;

// Sums leave by way of shared memory if groups must add them up, or if C's rows may be unaligned
// and the tile is small enough.
template <typename Warp>
constexpr bool stores_through_shared_memory = Warp::groups > 1 ||
                                              (Warp::b_chunk == 1 &&
                                               sizeof(TileSums<Warp>) < 72 * 1024);

template <typename Warp, typename Real>
__device__ __forceinline__ void store_tile(const Warp& warp, const Shape& shape,
                                           const Destination<Real>& destination,
                                           void* shared_memory) {
  using Values = Chunk<Real, widest_chunk<Real>>;
  if constexpr (stores_through_shared_memory<Warp>) {
    auto& tile = *static_cast<TileSums<Warp>*>(shared_memory);
    __syncthreads();
    warp.for_each_chunk(shape, [&](int row, int column, const Values& values) {
      *reinterpret_cast<Values*>(&tile.sums[Warp::group()][row][column]) = values;
    });
    tile.template add_into<Warp::threads>(destination);
  } else {
    warp.for_each_chunk(shape, [&](int row, int column, const Values& values) {
      destination.template store<(Warp::b_chunk > 1)>(row, column, values);
    });
  }
}

// The pipeline around a warp's arithmetic. `Warp` has the sums and two sets of fragments: while it
// multiplies one, the other is loaded, also across the barrier between two slices.
template <typename Warp, typename Copier, typename Word, typename Finish>
__device__ __forceinline__ void multiply_slices(Copier copier, Word* stages, int depth,
                                                const Finish& finish) {
  constexpr int all_stages = Warp::stages * Warp::stage_size;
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
  for (int left = depth; left > 0; left -= Warp::depth) {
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
  finish(warp);
}

template <typename Warp>
__global__ void __launch_bounds__(Warp::threads, Warp::resident)
    multiply_tiles(const CudaProduct product) {
  using Real = typename Warp::Real;
  extern __shared__ float4 shared_memory[];
  const Share share = share_of(product.division, product.problem.shape, blockIdx.x);
  const SliceCopier<Warp> copier(product, share);
  await_previous_kernel();
  let_next_kernel_start();
  multiply_slices<Warp>(
      copier, reinterpret_cast<Real*>(shared_memory), share.depth, [&](const Warp& warp) {
        with_destination<Real, Real>(product, share.corner, [&](const auto& destination) {
          store_tile(warp, product.problem.shape, destination, shared_memory);
        });
      });
}

template <typename Warp>
CudaKernel tiled_kernel() {
  constexpr int entry_bytes = sizeof(typename Warp::Real);
  constexpr std::size_t stages_bytes = Warp::stages * Warp::stage_size * entry_bytes;
  // Bringing in a byte costs about as much as four multiply-adds.
  constexpr int copies = 4 * entry_bytes * (Warp::rows + Warp::columns);
  return {reinterpret_cast<const void*>(multiply_tiles<Warp>),
          bind_early,
          Warp::uses_matrix_units ? "matrix" : "vector",
          Warp::rows,
          Warp::columns,
          Warp::depth,
          Warp::threads,
          std::max(stages_bytes, stores_through_shared_memory<Warp> ? sizeof(TileSums<Warp>) : 0),
          Warp::a_chunk,
          Warp::b_chunk,
          Warp::rows * Warp::columns + copies,
          Warp::uses_matrix_units};
}

}  // namespace benchd::gemm
