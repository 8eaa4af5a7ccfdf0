// The tuned products. Memory bandwidth bounds both, so each thread has several independent loads in
// flight, a warp's loads are contiguous, and the matrix is marked as read once, which leaves the
// caches to x. Both add in a fixed order, so the solver takes the same course every time.

#include <type_traits>

#include "kernels/workloads/spmv/cuda_kernels.h"
#include "kernels/workloads/spmv/cuda_sums.cuh"

namespace benchd::spmv {
namespace {

template <typename Real, int width>
struct alignas(width * sizeof(Real)) Strip {
  Real at[width];
};

template <typename T>
__device__ T read_once(const T* address) {
  using Word =
      std::conditional_t<sizeof(T) == 16, int4, std::conditional_t<sizeof(T) == 8, int2, int>>;
  const Word word = __ldcs(reinterpret_cast<const Word*>(address));
  T value;
  memcpy(&value, &word, sizeof(T));
  return value;
}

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

// Products are also summed in runs of this many, which a long row can then step over.
constexpr int run_length = 16;
constexpr int tile_threads = 256;

template <typename T>
__device__ T sum_between(const T* products, const T* runs, int first, int end) {
  T sum{};
  if (end - first >= 2 * run_length) {
    for (; first % run_length != 0; ++first) {
      sum += products[first];
    }
    for (; first + run_length <= end; first += run_length) {
      sum += runs[first / run_length];
    }
  }
  for (; first < end; ++first) {
    sum += products[first];
  }
  return sum;
}

// For a group's first warp. Whichever piece of a long row is the last to be done adds them all up,
// which saves a second launch.
template <typename T>
__device__ void finish_piece(T sum, int long_row, const TileOperands& tiling, T* y) {
  const LongRow row = tiling.long_rows[long_row];
  T* piece_sums = static_cast<T*>(tiling.piece_sums);
  bool is_last = false;
  if (threadIdx.x == 0) {
    piece_sums[blockIdx.x] = sum;
    __threadfence();
    // The count wraps to zero, ready for the next product.
    const unsigned others = row.end_tile - row.first_tile - 1;
    is_last = atomicInc(tiling.pieces_done + long_row, others) == others;
  }
  if (__any_sync(0xffffffff, is_last)) {
    __syncwarp();
    __threadfence();
    T total{};
    for (int tile = row.first_tile + threadIdx.x; tile < row.end_tile; tile += 32) {
      total += piece_sums[tile];
    }
    total = warp_sum(total);
    if (threadIdx.x == 0) {
      y[row.row] = total;
    }
  }
}

// A group multiplies a tile's entries into shared memory, whatever rows they are in. Then a thread
// adds up each row.
template <typename T>
__global__ void __launch_bounds__(tile_threads) multiply_tiles(Operands a, TileOperands tiling) {
  constexpr int entries_per_thread = tile_size / tile_threads;
  __shared__ T products[tile_size];
  __shared__ T runs[tile_size / run_length];
  const Tile tile = tiling.tiles[blockIdx.x];
  const int count = tile.end_entry - tile.first_entry;
  const int thread = threadIdx.x;
  // The first row's bounds are fetched along with the entries.
  int row = tile.first_row + thread;
  int first = row < tile.end_row ? a.row_start[row] : 0;
  int end = row < tile.end_row ? a.row_start[row + 1] : 0;

  int columns[entries_per_thread];
  T values[entries_per_thread];
#pragma unroll
  for (int k = 0; k < entries_per_thread; ++k) {
    const int i = k * tile_threads + thread;
    columns[k] = i < count ? read_once(a.column + tile.first_entry + i) : 0;
    values[k] = i < count ? read_once(static_cast<const T*>(a.values) + tile.first_entry + i) : T{};
  }
#pragma unroll
  for (int k = 0; k < entries_per_thread; ++k) {
    values[k] = k * tile_threads + thread < count
                    ? values[k] * static_cast<const T*>(a.x)[columns[k]]
                    : T{};
  }
#pragma unroll
  for (int k = 0; k < entries_per_thread; ++k) {
    products[k * tile_threads + thread] = values[k];
  }
  const bool is_piece = tile.first_row == tile.end_row;
  const bool has_many_rows = tile.end_row - tile.first_row > tile_threads;
  if (__syncthreads_or(is_piece || has_many_rows || end - first >= 2 * run_length)) {
    if (thread < tile_size / run_length) {
      T sum{};
#pragma unroll
      for (int k = 0; k < run_length; ++k) {
        // Each thread starts elsewhere in its run, and so in another bank.
        sum += products[thread * run_length + (k + thread / 2) % run_length];
      }
      runs[thread] = sum;
    }
    __syncthreads();
  }

  if (is_piece && thread < 32) {
    static_assert(tile_size / run_length == 2 * 32);
    finish_piece(warp_sum(runs[thread] + runs[thread + 32]), tile.first_row, tiling,
                 static_cast<T*>(a.y));
  }
  while (row < tile.end_row) {
    const int from = first - tile.first_entry;
    const int to = end - tile.first_entry;
    if (row + tile_threads < tile.end_row) {
      first = a.row_start[row + tile_threads];
      end = a.row_start[row + tile_threads + 1];
    }
    static_cast<T*>(a.y)[row] = sum_between(products, runs, from, to);
    row += tile_threads;
  }
}

}  // namespace

void launch_vector_blocks(const Operands& a) {
  const int group_size = a.block_size < 4 ? 256 : 512;
  with_real(a.type, [&](auto zero) {
    launch_with_width<decltype(zero), 1>(a, BlockSplit(a.type, a.block_size, group_size));
  });
}

void launch_tiles(const Operands& a, const TileOperands& tiling) {
  with_scalar(a.type, [&](auto zero) {
    multiply_tiles<decltype(zero)><<<tiling.tile_count, tile_threads>>>(a, tiling);
  });
}

}  // namespace benchd::spmv
