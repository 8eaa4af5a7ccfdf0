// The tuned product of blocks. Memory bandwidth bounds it, so each thread has several independent
// loads in flight, a warp's loads are contiguous, and the matrix is marked as read once, which
// leaves the caches to x. It adds in a fixed order.

#include "kernels/workloads/spmv/cuda_kernels.h"
#include "kernels/workloads/spmv/cuda_sums.cuh"

namespace benchd::spmv {
namespace {

template <typename Real, int width>
struct alignas(width * sizeof(Real)) Strip {
  Real at[width];
};

// A thread keeps to one strip of a block, through all the blocks of a block row. At the end, the
// strips of each row are added up: by shuffles if their number is a power of two.
template <typename Real, int width>
__global__ void vector_blocks(Operands a, int threads_per_block, int block_rows_per_group) {
  constexpr int blocks_at_once = blocks_in_flight(width * sizeof(Real));
  extern __shared__ double shared_words[];
  using Piece = Strip<Real, width>;
  const unsigned strips_per_row = unsigned(a.block_size) / width;
  const unsigned place = threadIdx.x / unsigned(threads_per_block);
  const unsigned strip = threadIdx.x - place * threads_per_block;
  const unsigned r = strip / strips_per_row;
  const unsigned c = strip - r * strips_per_row;
  const int block_row = blockIdx.x * block_rows_per_group + place;
  const bool has_row = place < block_rows_per_group && block_row < a.block_rows;
  const Piece* values = static_cast<const Piece*>(a.values) + strip;
  const Piece* x = static_cast<const Piece*>(a.x) + c;

  Real sum = 0;
  const int end = has_row ? a.row_start[block_row + 1] : 0;
#pragma unroll 1
  for (int first = has_row ? a.row_start[block_row] : 0; first < end; first += blocks_at_once) {
    int columns[blocks_at_once];
    Piece pieces[blocks_at_once];
    // Loads past the end repeat the last block, which keeps them all free of branches.
#pragma unroll
    for (int k = 0; k < blocks_at_once; ++k) {
      const int block = min(first + k, end - 1);
      columns[k] = __ldg(a.column + block);
      pieces[k] = read_once(values + block * threads_per_block);
    }
#pragma unroll
    for (int k = 0; k < blocks_at_once; ++k) {
      const Piece factors = x[columns[k] * strips_per_row];
      Real part = 0;
#pragma unroll
      for (int i = 0; i < width; ++i) {
        part += pieces[k].at[i] * factors.at[i];
      }
      sum += first + k < end ? part : 0;
    }
  }

  if ((strips_per_row & (strips_per_row - 1)) == 0) {
    for (unsigned distance = strips_per_row / 2; distance > 0; distance /= 2) {
      sum += __shfl_down_sync(0xffffffff, sum, distance);
    }
  } else {
    Real* sums = reinterpret_cast<Real*>(shared_words);
    sums[threadIdx.x] = sum;
    __syncthreads();
    for (unsigned k = 1; has_row && c == 0 && k < strips_per_row; ++k) {
      sum += sums[threadIdx.x + k];
    }
  }
  if (has_row && c == 0) {
    static_cast<Real*>(a.y)[block_row * a.block_size + r] = sum;
  }
}

template <typename Real, int width>
void launch_with_width(const Operands& a, const BlockSplit& split) {
  if constexpr (width * sizeof(Real) <= 16) {
    if (split.width != width) {
      return launch_with_width<Real, 2 * width>(a, split);
    }
    const int threads = divide_up(split.group_threads(), 32) * 32;
    const int groups = divide_up(a.block_rows, split.block_rows_per_group);
    vector_blocks<Real, width><<<groups, threads, threads * sizeof(Real)>>>(
        a, split.threads_per_block, split.block_rows_per_group);
  }
}

}  // namespace

void launch_vector_blocks(const Operands& a) {
  const int group_size = a.block_size < 4 ? 256 : 512;
  with_real(a.type, [&](auto zero) {
    launch_with_width<decltype(zero), 1>(a, BlockSplit(a.type, a.block_size, group_size));
  });
}

}  // namespace benchd::spmv
