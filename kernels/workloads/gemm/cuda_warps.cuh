#pragma once

// The two kinds of arithmetic for multiply_tiles, each with the layout of shared memory that lets
// it read without bank conflicts. `IsAligned` promises that rows begin at multiples of 16 bytes.

#include "kernels/workloads/gemm/cuda_tiles.cuh"

namespace benchd::gemm {

// Where a warp of WarpRows x WarpColumns sums lies in its block's tile.
template <typename Tile, int WarpRows, int WarpColumns>
struct WarpPlace : Tile {
  static constexpr int warps_down = Tile::rows / WarpRows;
  static constexpr int warps_across = Tile::columns / WarpColumns;
  static constexpr int threads = 32 * warps_down * warps_across * Tile::groups;
  static constexpr int group_depth = Tile::depth / Tile::groups;

  static __device__ int group() {
    return Tile::groups == 1 ? 0 : threadIdx.x / (threads / Tile::groups);
  }
  static __device__ int top() { return threadIdx.x / 32 / warps_across % warps_down * WarpRows; }
  static __device__ int left() { return threadIdx.x / 32 % warps_across * WarpColumns; }
};

// How A lies in shared memory. Transposed, it takes fewer registers, but comes an entry at a time.
enum class LayoutOfA { rows, transposed };

// Ordinary multiply-adds. A thread has ThreadRows x ThreadColumns sums, and reads its operands in
// chunks of 16 bytes. Instruction issue bounds it: with 8 x 16 sums, 128 multiply-adds need 6
// loads.
template <typename RealType, typename Tile, int ThreadRows, int ThreadColumns, int LanesAcross,
          LayoutOfA Layout, bool IsAligned>
class VectorWarp
    : public WarpPlace<Tile, 32 / LanesAcross * ThreadRows, LanesAcross * ThreadColumns> {
  using Place = WarpPlace<Tile, 32 / LanesAcross * ThreadRows, LanesAcross * ThreadColumns>;
  static constexpr bool is_transposed = Layout == LayoutOfA::transposed;
  static constexpr int chunk = widest_chunk<RealType>;

 public:
  using Real = RealType;
  static constexpr bool uses_matrix_units = false;
  static constexpr int steps = Place::group_depth;
  static constexpr int a_chunk = IsAligned && !is_transposed && !Tile::is_short ? chunk : 1;
  static constexpr int b_chunk = IsAligned && !Tile::is_narrow ? chunk : 1;
  // The most threads that can copy along a row of A without bank conflicts.
  static constexpr int a_lanes = is_transposed ? 8 : Place::threads;
  static constexpr int a_stride = (is_transposed ? Tile::rows : Tile::depth) + chunk;
  static constexpr int a_size = (is_transposed ? Tile::depth : Tile::rows) * a_stride;
  static constexpr int stage_size = a_size + Tile::depth * Tile::columns;
  static_assert(steps % (is_transposed ? 2 : 2 * chunk) == 0);

  static __device__ int a_index(int row, int p) {
    return is_transposed ? p * a_stride + row : row * a_stride + p;
  }
  static __device__ int b_index(int p, int column) { return a_size + p * Tile::columns + column; }

  __device__ __forceinline__ void load(const Real* stage, int step) {
    const int p = Place::group() * steps + step;
    if (step % a_steps == 0) {
#pragma unroll
      for (int i = 0; i < ThreadRows / a_rows; ++i) {
        a_[step / a_steps % 2][i] =
            *reinterpret_cast<const Values*>(stage + a_index(row_of(i * a_rows), p));
      }
    }
#pragma unroll
    for (int j = 0; j < ThreadColumns / chunk; ++j) {
      b_[step % 2][j] = *reinterpret_cast<const Values*>(stage + b_index(p, column_of(j)));
    }
  }

  // To and fro, so that each multiply-add shares an operand with the one before.
  __device__ __forceinline__ void multiply(int step) {
#pragma unroll
    for (int i = 0; i < ThreadRows; ++i) {
      const Real a = a_[step / a_steps % 2][i / a_rows].values[i % a_rows + step % a_steps];
#pragma unroll
      for (int along = 0; along < ThreadColumns; ++along) {
        const int j = i % 2 == 0 ? along : ThreadColumns - 1 - along;
        sums_[i][j / chunk].values[j % chunk] += a * b_[step % 2][j / chunk].values[j % chunk];
      }
    }
  }

  template <typename Visit>
  __device__ __forceinline__ void for_each_chunk(const Shape& shape, const Visit& visit) const {
    // A vector store would tie its sums to registers in the same banks as B's, which slows every
    // multiply-add. A product with a 1 that the compiler cannot see through unties them.
    const Real one = __int_as_float(0x3f800000 + static_cast<int>(shape.k >> 40));
#pragma unroll
    for (int i = 0; i < ThreadRows; ++i) {
#pragma unroll
      for (int j = 0; j < ThreadColumns / chunk; ++j) {
        Values values = sums_[i][j];
#pragma unroll
        for (Real& value : values.values) {
          value *= one;
        }
        visit(row_of(i), column_of(j), values);
      }
    }
  }

 private:
  using Values = Chunk<Real, chunk>;
  static constexpr int lanes_down = 32 / LanesAcross;
  // The rows, and the steps along k, that one chunk of A spans.
  static constexpr int a_rows = is_transposed ? chunk : 1;
  static constexpr int a_steps = chunk / a_rows;

  // This thread's i-th row, and where its j-th chunk of columns begins. Lanes lie in squares of
  // four, so that pairs read the same chunk, which halves the time of a load.
  static __device__ int row_of(int i) {
    const int lane = threadIdx.x % 2 + threadIdx.x % 32 / (2 * LanesAcross) * 2;
    return Place::top() + (i / a_rows * lanes_down + lane) * a_rows + i % a_rows;
  }
  static __device__ int column_of(int j) {
    const int lane = threadIdx.x / 2 % LanesAcross;
    return Place::left() + (j * LanesAcross + lane) * chunk;
  }

  Values a_[2][ThreadRows / a_rows];
  Values b_[2][ThreadColumns / chunk];
  Values sums_[ThreadRows][ThreadColumns / chunk] = {};
};

// fp64 on the matrix units of sm_90, 16 x 8 x 4 at a time.
template <typename Tile, int WarpRows, int WarpColumns, bool IsAligned>
class MatrixWarp : public WarpPlace<Tile, WarpRows, WarpColumns> {
  using Place = WarpPlace<Tile, WarpRows, WarpColumns>;

 public:
  using Real = double;
  static constexpr bool uses_matrix_units = true;
  static constexpr int steps = Place::group_depth / 4;
  static constexpr int a_chunk = IsAligned && !Tile::is_short ? 2 : 1;
  static constexpr int b_chunk = IsAligned && !Tile::is_narrow ? 2 : 1;
  static constexpr int a_lanes = Place::threads;
  // Half a warp reads 4 entries from each of 4 rows, which this padding spreads over all banks.
  static constexpr int a_stride = Tile::depth + 4;
  static constexpr int b_stride = Tile::columns + 4;
  static constexpr int stage_size = Tile::rows * a_stride + Tile::depth * b_stride;
  static_assert(steps % 2 == 0);

  static __device__ int a_index(int row, int p) { return row * a_stride + p; }
  static __device__ int b_index(int p, int column) {
    return Tile::rows * a_stride + p * b_stride + column;
  }

  __device__ __forceinline__ void load(const double* stage, int step) {
    const int p = Place::group() * Place::group_depth + 4 * step + member();
#pragma unroll
    for (int i = 0; i < eights_down; ++i) {
      a_[step % 2][i] = stage[a_index(Place::top() + 8 * i + quad(), p)];
    }
#pragma unroll
    for (int j = 0; j < eights_across; ++j) {
      b_[step % 2][j] = stage[b_index(p, Place::left() + 8 * j + quad())];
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

  template <typename Visit>
  __device__ __forceinline__ void for_each_chunk(const Shape& /*shape*/, const Visit& visit) const {
#pragma unroll
    for (int i = 0; i < eights_down; ++i) {
#pragma unroll
      for (int j = 0; j < eights_across; ++j) {
        visit(Place::top() + 8 * i + quad(), Place::left() + 8 * j + 2 * member(), sums_[i][j]);
      }
    }
  }

 private:
  static constexpr int eights_down = WarpRows / 8;
  static constexpr int eights_across = WarpColumns / 8;

  // The instruction deals its operands out to eight quads of threads.
  static __device__ int quad() { return threadIdx.x % 32 / 4; }
  static __device__ int member() { return threadIdx.x % 4; }

  double a_[2][eights_down];
  double b_[2][eights_across];
  Chunk<double, 2> sums_[eights_down][eights_across] = {};
};

}  // namespace benchd::gemm
