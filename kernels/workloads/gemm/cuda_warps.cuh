#pragma once

// The two kinds of arithmetic for multiply_tiles, each with the layout of shared memory that lets
// it read without bank conflicts. `IsAligned` promises that rows begin at multiples of 16 bytes.

#include "kernels/workloads/gemm/cuda_tiles.cuh"

namespace benchd::gemm {

// Ordinary multiply-adds. A thread has ThreadRows x ThreadColumns sums, in squares of one 16-byte
// chunk a side, and a warp's threads lie 4 x 8. Instruction issue bounds it: with 8 x 16 sums, 128
// multiply-adds need 6 loads.
template <typename RealType, int Rows, int Columns, int ThreadRows, int ThreadColumns,
          bool IsAligned>
class VectorWarp {
 public:
  using Real = RealType;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int depth = 8;
  static constexpr int steps = depth;
  static constexpr int stages = 4;
  static constexpr int threads = Rows / ThreadRows * Columns / ThreadColumns;
  static constexpr int chunk = 16 / sizeof(Real);
  // A is transposed on its way in, an entry at a time.
  static constexpr int a_chunk = 1;
  static constexpr int b_chunk = IsAligned ? chunk : 1;
  static constexpr int a_stride = rows + chunk;
  static constexpr int stage_size = depth * (a_stride + columns);

  static __device__ int a_index(int row, int p) { return p * a_stride + row; }
  static __device__ int b_index(int p, int column) {
    return depth * a_stride + p * columns + column;
  }

  __device__ __forceinline__ void load(const Real* stage, int step) {
#pragma unroll
    for (int i = 0; i < ThreadRows / chunk; ++i) {
      a_[step % 2][i] = *reinterpret_cast<const Values*>(stage + a_index(row_of(i), step));
    }
#pragma unroll
    for (int j = 0; j < ThreadColumns / chunk; ++j) {
      b_[step % 2][j] = *reinterpret_cast<const Values*>(stage + b_index(step, column_of(j)));
    }
  }

  // To and fro, so that each multiply-add shares an operand with the one before.
  __device__ __forceinline__ void multiply(int step) {
#pragma unroll
    for (int i = 0; i < ThreadRows; ++i) {
#pragma unroll
      for (int along = 0; along < ThreadColumns; ++along) {
        const int j = i % 2 == 0 ? along : ThreadColumns - 1 - along;
        sums_[i][j / chunk].values[j % chunk] +=
            a_[step % 2][i / chunk].values[i % chunk] * b_[step % 2][j / chunk].values[j % chunk];
      }
    }
  }

  __device__ __forceinline__ void store(const Operands<Real>& operands, Corner corner) const {
    // A vector store would tie its sums to registers in the same banks as B's, which slows every
    // multiply-add. A product with a 1 that the compiler cannot see through unties them.
    const Real one = __int_as_float(0x3f800000 + static_cast<int>(operands.shape.k >> 40));
#pragma unroll
    for (int i = 0; i < ThreadRows; ++i) {
#pragma unroll
      for (int j = 0; j < ThreadColumns / chunk; ++j) {
        Values values = sums_[i][j];
#pragma unroll
        for (Real& value : values.values) {
          value *= one;
        }
        store_chunk<IsAligned>(operands, corner.row + row_of(i / chunk) + i % chunk,
                               corner.column + column_of(j), values);
      }
    }
  }

 private:
  using Values = Chunk<Real, chunk>;
  static constexpr int lanes_down = 4;
  static constexpr int lanes_across = 8;
  static constexpr int warps_across = Columns / (lanes_across * ThreadColumns);

  // Where this thread's i-th chunk of rows, or j-th of columns, begins in the tile.
  static __device__ int row_of(int i) {
    const int lane = threadIdx.x % 2 + threadIdx.x % 32 / (2 * lanes_across) * 2;
    return threadIdx.x / 32 / warps_across * lanes_down * ThreadRows +
           (i * lanes_down + lane) * chunk;
  }
  static __device__ int column_of(int j) {
    const int lane = threadIdx.x / 2 % lanes_across;
    return threadIdx.x / 32 % warps_across * lanes_across * ThreadColumns +
           (j * lanes_across + lane) * chunk;
  }

  Values a_[2][ThreadRows / chunk];
  Values b_[2][ThreadColumns / chunk];
  Values sums_[ThreadRows][ThreadColumns / chunk] = {};
};

// fp64 on the matrix units of sm_90, 16 x 8 x 4 at a time. A warp has 64 x 32 sums.
template <bool IsAligned>
class MatrixWarp {
 public:
  using Real = double;
  static constexpr int rows = 128;
  static constexpr int columns = 128;
  static constexpr int depth = 16;
  static constexpr int steps = depth / 4;
  static constexpr int stages = 4;
  static constexpr int threads = 256;
  static constexpr int a_chunk = IsAligned ? 2 : 1;
  static constexpr int b_chunk = a_chunk;
  // Half a warp reads 4 entries from each of 4 rows, which this padding spreads over all banks.
  static constexpr int a_stride = depth + 4;
  static constexpr int b_stride = columns + 4;
  static constexpr int stage_size = rows * a_stride + depth * b_stride;

  static __device__ int a_index(int row, int p) { return row * a_stride + p; }
  static __device__ int b_index(int p, int column) {
    return rows * a_stride + p * b_stride + column;
  }

  __device__ __forceinline__ void load(const double* stage, int step) {
    const int p = 4 * step + member();
#pragma unroll
    for (int i = 0; i < eights_down; ++i) {
      a_[step % 2][i] = stage[a_index(top() + 8 * i + group(), p)];
    }
#pragma unroll
    for (int j = 0; j < eights_across; ++j) {
      b_[step % 2][j] = stage[b_index(p, left() + 8 * j + group())];
    }
  }

  __device__ __forceinline__ void multiply([[maybe_unused]] int step) {
#if __CUDA_ARCH__ >= 900
#pragma unroll
    for (int i = 0; i < eights_down; i += 2) {
#pragma unroll
      for (int j = 0; j < eights_across; ++j) {
        double* upper = sums_[i][j].values;
        double* lower = sums_[i + 1][j].values;
        asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
            "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
            : "d"(a_[step % 2][i]), "d"(a_[step % 2][i + 1]), "d"(b_[step % 2][j]));
      }
    }
#endif
  }

  __device__ __forceinline__ void store(const Operands<double>& operands, Corner corner) const {
#pragma unroll
    for (int i = 0; i < eights_down; ++i) {
#pragma unroll
      for (int j = 0; j < eights_across; ++j) {
        store_chunk<IsAligned>(operands, corner.row + top() + 8 * i + group(),
                               corner.column + left() + 8 * j + 2 * member(), sums_[i][j]);
      }
    }
  }

 private:
  static constexpr int eights_down = 8;
  static constexpr int eights_across = 4;
  static constexpr int warps_across = columns / (8 * eights_across);

  // The instruction deals its operands out to eight groups of four threads.
  static __device__ int group() { return threadIdx.x % 32 / 4; }
  static __device__ int member() { return threadIdx.x % 4; }
  static __device__ int top() { return threadIdx.x / 32 / warps_across * 8 * eights_down; }
  static __device__ int left() { return threadIdx.x / 32 % warps_across * 8 * eights_across; }

  double a_[2][eights_down];
  double b_[2][eights_across];
  Chunk<double, 2> sums_[eights_down][eights_across] = {};
};

}  // namespace benchd::gemm
