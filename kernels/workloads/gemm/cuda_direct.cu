// For products with a side of only a few entries. Little is read twice, so memory bounds them, and
// threads read A and B straight into registers, at any alignment.

#include <algorithm>

#include "kernels/workloads/gemm/cuda_formats.cuh"

namespace benchd::gemm {
namespace {

// A thread has ThreadRows x ThreadColumns sums. A block's threads lie `Across` the columns, then
// `Along` k, and then down the rows.
template <int ThreadRows, int ThreadColumns, int Across, int Along>
struct DirectTile {
  static constexpr int threads = 256;
  static constexpr int thread_rows = ThreadRows;
  static constexpr int thread_columns = ThreadColumns;
  static constexpr int across = Across;
  static constexpr int along = Along;
  static constexpr int down = threads / (Across * Along);
  static constexpr int rows = ThreadRows * down;
  static constexpr int columns = ThreadColumns * Across;
  // Enough loads in flight to cover the latency of memory.
  static constexpr int unrolled = ThreadRows * ThreadColumns > 4 ? 4 : 8;
  // So many of the threads along k share a warp.
  static constexpr int lanes_along = Across >= 32 ? 1 : std::min(Along, 32 / Across);
  static constexpr int groups = Along / lanes_along;
};

// Takes `Steps` steps along k, `Stride` apart, and moves the pointers on. All loads come first.
template <int Steps, int Stride, typename Entry, typename Sum, int Rows, int Columns>
__device__ __forceinline__ void take_steps(const Entry* (&a)[Rows], const Entry* (&b)[Columns],
                                           std::size_t n, Sum (&sums)[Rows][Columns]) {
  Entry from_a[Steps][Rows];
  Entry from_b[Steps][Columns];
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      from_a[step][i] = __ldg(a[i]);
      a[i] += Stride;
    }
#pragma unroll
    for (int j = 0; j < Columns; ++j) {
      from_b[step][j] = __ldg(b[j]);
      b[j] += Stride * n;
    }
  }
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
#pragma unroll
    for (int entry = 0; entry < Rows * Columns; ++entry) {
      sums[entry / Columns][entry % Columns] +=
          Sum(from_a[step][entry / Columns]) * Sum(from_b[step][entry % Columns]);
    }
  }
}

template <typename Entry, typename Sum, typename Tile>
__global__ void __launch_bounds__(Tile::threads, 2) multiply_directly(const CudaProduct product) {
  const auto [m, n, k] = product.problem.shape;
  const Share share = share_of(product.division, product.problem.shape, blockIdx.x);
  const int left = threadIdx.x % Tile::across;
  const int along = threadIdx.x / Tile::across % Tile::along;
  const int top = threadIdx.x / (Tile::across * Tile::along);

  // Rows and columns beyond the matrix read its last ones again.
  const std::size_t first = share.begin + along;
  const Entry* a[Tile::thread_rows];
  const Entry* b[Tile::thread_columns];
#pragma unroll
  for (int i = 0; i < Tile::thread_rows; ++i) {
    const int row = min(share.corner.row + top + i * Tile::down, static_cast<int>(m) - 1);
    a[i] = static_cast<const Entry*>(product.matrices.a) + row * k + first;
  }
#pragma unroll
  for (int j = 0; j < Tile::thread_columns; ++j) {
    const int column = min(share.corner.column + left + j * Tile::across, static_cast<int>(n) - 1);
    b[j] = static_cast<const Entry*>(product.matrices.b) + first * n + column;
  }

  await_previous_kernel();
  let_next_kernel_start();
  Sum sums[Tile::thread_rows][Tile::thread_columns] = {};
  int steps = (share.depth - along + Tile::along - 1) / Tile::along;
  for (; steps >= Tile::unrolled; steps -= Tile::unrolled) {
    take_steps<Tile::unrolled, Tile::along>(a, b, n, sums);
  }
#pragma unroll 1
  for (; steps > 0; --steps) {
    take_steps<1, Tile::along>(a, b, n, sums);
  }

  using Sums = GroupSums<Sum, Tile::groups, Tile::rows, Tile::columns>;
  extern __shared__ float4 shared_memory[];
  Sums& group_sums = *reinterpret_cast<Sums*>(shared_memory);
  with_destination<Entry, Sum>(product, share.corner, [&](const auto& destination) {
#pragma unroll
    for (int i = 0; i < Tile::thread_rows; ++i) {
#pragma unroll
      for (int j = 0; j < Tile::thread_columns; ++j) {
        Sum sum = sums[i][j];
#pragma unroll
        for (int distance = Tile::lanes_along / 2; distance > 0; distance /= 2) {
          sum += __shfl_down_sync(~0U, sum, distance * Tile::across);
        }
        const int row = top + i * Tile::down;
        const int column = left + j * Tile::across;
        if (along % Tile::lanes_along == 0) {
          if constexpr (Tile::groups == 1) {
            destination.store(row, column, sum);
          } else {
            group_sums.sums[along / Tile::lanes_along][row][column] = sum;
          }
        }
      }
    }
    if constexpr (Tile::groups > 1) {
      group_sums.template add_into<Tile::threads>(destination);
    }
  });
}

template <typename Entry, typename Sum, typename Tile>
CudaAlternatives direct_kernel() {
  using Sums = GroupSums<Sum, Tile::groups, Tile::rows, Tile::columns>;
  // A load costs about as much as eight multiply-adds.
  constexpr int loads = Tile::threads / Tile::along * (Tile::thread_rows + Tile::thread_columns);
  return {{reinterpret_cast<const void*>(multiply_directly<Entry, Sum, Tile>), bind_early, "direct",
           Tile::rows, Tile::columns, Tile::along * Tile::unrolled, Tile::threads,
           Tile::groups > 1 ? sizeof(Sums) : 0, 1, 1, Tile::rows * Tile::columns + 8 * loads,
           false}};
}

template <typename Entry, typename Sum>
std::vector<CudaAlternatives> direct_tiles() {
  return {direct_kernel<Entry, Sum, DirectTile<4, 1, 1, 256>>(),  // one column, long k
          direct_kernel<Entry, Sum, DirectTile<4, 4, 1, 256>>(),  // a tiny C
          direct_kernel<Entry, Sum, DirectTile<4, 4, 1, 32>>(),   // few columns
          direct_kernel<Entry, Sum, DirectTile<4, 1, 1, 4>>(),    // one column, short k
          direct_kernel<Entry, Sum, DirectTile<8, 1, 8, 1>>(),    // few columns, short k
          direct_kernel<Entry, Sum, DirectTile<1, 4, 32, 8>>(),   // one row
          direct_kernel<Entry, Sum, DirectTile<4, 4, 32, 8>>(),   // few rows
          direct_kernel<Entry, Sum, DirectTile<4, 2, 256, 1>>(),  // few rows, short k
          direct_kernel<Entry, Sum, DirectTile<8, 4, 64, 1>>()};  // short k
}

}  // namespace

std::vector<CudaAlternatives> direct_kernels(Precision precision) {
  if (precision == Precision::fp16) {
    return direct_tiles<__half, float>();
  }
  if (precision == Precision::bf16) {
    return direct_tiles<__nv_bfloat16, float>();
  }
  if (precision == Precision::fp64) {
    return direct_tiles<double, double>();
  }
  // A warp would load too little at a time of a format of one byte.
  return element_bytes(precision) == 1 ? std::vector<CudaAlternatives>()
                                       : direct_tiles<float, float>();
}

}  // namespace benchd::gemm
