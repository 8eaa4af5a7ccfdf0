// What the kernels of both instructions do around their rounds.

#pragma once

#include "kernels/backends/cuda/matrix_units.cuh"
#include "kernels/workloads/tensor/cuda_kernels.h"

namespace benchd::tensor {

inline constexpr unsigned slices = 4;
inline constexpr unsigned row_bytes = slices * cuda::slice_bytes;

__device__ inline CudaClock read_clock() {
  CudaClock now;
  asm volatile("mov.u64 %0, %%clock64; mov.u64 %1, %%globaltimer;"
               : "=l"(now.cycles), "=l"(now.nanoseconds)::"memory");
  return now;
}

// The first thread alone keeps the time.
__device__ inline void add_to_clock(CudaClock* clock, int sign) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    const CudaClock now = read_clock();
    clock->cycles += sign * now.cycles;
    clock->nanoseconds += sign * now.nanoseconds;
  }
}

template <typename Sum, unsigned tiles>
__device__ unsigned sum_of_words(const Sum (&sums)[tiles][4]) {
  unsigned total = 0;
#pragma unroll
  for (unsigned i = 0; i < 4 * tiles; ++i) {
    unsigned words[2] = {};
    memcpy(words, &sums[i / 4][i % 4], sizeof(Sum));
    total += words[0] + words[1];
  }
  return total;
}

// Of a warp's tiles, which lie side by side from `first_row` on.
template <typename Sum, unsigned tiles>
__device__ void store_sums(const Sum (&sums)[tiles][4], unsigned first_row, void* matrix) {
#pragma unroll
  for (unsigned i = 0; i < 4 * tiles; ++i) {
    const unsigned row = first_row + cuda::sum_row(i % 4);
    static_cast<Sum*>(
        matrix)[(row * tiles + i / 4) * cuda::tile_columns + cuda::sum_column(i % 4)] =
        sums[i / 4][i % 4];
  }
}

}  // namespace benchd::tensor
