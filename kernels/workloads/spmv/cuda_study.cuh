// The block kernels of the study, each a template on how it knows the block size. The `jit` variant
// gives this text to NVRTC, so it includes nothing.

#ifndef BENCHD_SPMV_CUDA_STUDY_CUH
#define BENCHD_SPMV_CUDA_STUDY_CUH

namespace benchd::spmv::study {

constexpr int warp_size = 32;
constexpr int warps_per_group = 4;
constexpr int group_size = warps_per_group * warp_size;
constexpr unsigned whole_warp = 0xffffffff;

template <typename Real>
struct Blocks {
  int block_rows;
  const int* row_start;
  const int* column;
  const Real* values;
  const Real* x;
  Real* y;
};

struct RunTimeSize {
  int size;

  __host__ __device__ int get() const { return size; }
  __device__ int divide(int n) const { return n / size; }
};

// Exact for n < 2^31 if shift is 31 + ceil(log2(size)) and multiplier is ceil(2^shift / size).
struct FastDivisionSize {
  int size;
  int shift;
  unsigned multiplier;

  __host__ __device__ int get() const { return size; }
  __device__ int divide(int n) const {
    return static_cast<int>(static_cast<unsigned long long>(multiplier) * unsigned(n) >> shift);
  }
};

struct PowerOfTwoSize {
  int log2;

  __host__ __device__ int get() const { return 1 << log2; }
  __device__ int divide(int n) const { return n >> log2; }
};

template <int size>
struct FixedSize {
  __host__ __device__ int get() const { return size; }
  __device__ int divide(int n) const { return static_cast<int>(unsigned(n) / size); }
};

__device__ inline int warp_index() {
  return blockIdx.x * warps_per_group + threadIdx.x / warp_size;
}

__device__ inline int lane_index() { return threadIdx.x % warp_size; }

// A thread for each row. With column-major blocks, neighbouring threads read neighbouring values.
template <bool is_row_major, typename Real, typename Size>
__global__ void by_thread(Blocks<Real> a, Size size) {
  const int n = size.get();
  const int row = blockIdx.x * group_size + threadIdx.x;
  const int block_row = size.divide(row);
  if (block_row >= a.block_rows) {
    return;
  }
  const int r = row - block_row * n;
  Real sum = 0;
#pragma unroll 1
  for (int block = a.row_start[block_row], end = a.row_start[block_row + 1]; block < end; ++block) {
    const Real* values = a.values + block * n * n;
    const Real* x = a.x + a.column[block] * n;
    for (int c = 0; c < n; ++c) {
      sum += values[is_row_major ? r * n + c : c * n + r] * x[c];
    }
  }
  a.y[row] = sum;
}

// Row-major blocks, a warp for each row.
template <typename Real, typename Size>
__global__ void by_warp(Blocks<Real> a, Size size) {
  const int n = size.get();
  const int row = warp_index();
  const int block_row = size.divide(row);
  if (block_row >= a.block_rows) {
    return;
  }
  const int r = row - block_row * n;
  const int end = a.row_start[block_row + 1] * n;
  Real sum = 0;
  for (int k = a.row_start[block_row] * n + lane_index(); k < end; k += warp_size) {
    const int block = size.divide(k);
    const int c = k - block * n;
    sum += a.values[(block * n + r) * n + c] * a.x[a.column[block] * n + c];
  }
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(whole_warp, sum, distance);
  }
  if (lane_index() == 0) {
    a.y[row] = sum;
  }
}

// Column-major blocks, a thread for each row, and whole block rows in a warp. The threads of a
// block row fetch its part of x together.
template <typename Real, typename Size>
__global__ void with_shared_x(Blocks<Real> a, Size size) {
  __shared__ Real shared_x[group_size];
  const int n = size.get();
  const int rows_in_warp = size.divide(warp_size);
  const int place = size.divide(lane_index());
  const int r = lane_index() - place * n;
  const int block_row = warp_index() * rows_in_warp + place;
  const bool has_row = place < rows_in_warp && block_row < a.block_rows;
  const int end = has_row ? a.row_start[block_row + 1] : 0;
  Real sum = 0;
  for (int block = has_row ? a.row_start[block_row] : 0; __any_sync(whole_warp, block < end);
       ++block) {
    if (block < end) {
      shared_x[threadIdx.x] = a.x[a.column[block] * n + r];
    }
    __syncwarp();
    if (block < end) {
      const Real* values = a.values + block * n * n + r;
      for (int c = 0; c < n; ++c) {
        sum += values[c * n] * shared_x[threadIdx.x - r + c];
      }
    }
    __syncwarp();
  }
  if (has_row) {
    a.y[block_row * n + r] = sum;
  }
}

// Column-major blocks, a warp for each block row. It takes as many whole columns at a time as it
// has lanes for, and adds them up in shared memory.
template <typename Real, typename Size>
__global__ void by_column(Blocks<Real> a, Size size) {
  __shared__ Real sums[group_size];
  const int n = size.get();
  const int block_row = warp_index();
  if (block_row >= a.block_rows) {
    return;
  }
  const int columns_at_once = size.divide(warp_size);
  const int place = size.divide(lane_index());
  const int r = lane_index() - place * n;
  const int end = place < columns_at_once ? a.row_start[block_row + 1] * n : 0;
  Real sum = 0;
  for (int k = a.row_start[block_row] * n + place; k < end; k += columns_at_once) {
    const int block = size.divide(k);
    sum += a.values[k * n + r] * a.x[a.column[block] * n + k - block * n];
  }
  for (int distance = 1; distance < columns_at_once; distance *= 2) {
    sums[threadIdx.x] = sum;
    __syncwarp();
    if (place + distance < columns_at_once) {
      sum += sums[threadIdx.x + distance * n];
    }
    __syncwarp();
  }
  if (place == 0) {
    a.y[block_row * n + r] = sum;
  }
}

}  // namespace benchd::spmv::study

#endif
