// A block copies the operands to shared memory, and works out the whole product again and again.
// Its `Product` says where each piece of 16 bytes goes, and multiplies. The unit bounds it.

#pragma once

#include "kernels/backends/cuda/matrix_units.cuh"
#include "kernels/workloads/burn/cuda_kernels.h"

namespace benchd::burn {

inline constexpr unsigned row_pieces = row_bytes / sizeof(uint4);

// One thread's part of a block's fingerprint.
struct Fingerprint {
  Unit unit;
  std::uint32_t core;
  std::uint32_t repetition = 0;
  std::uint64_t total = 0;

  template <typename Sum, int rows, int columns>
  __device__ void add(const Sum (&sums)[rows][columns]) {
    std::uint32_t words[sizeof(sums) / 4];
    memcpy(words, sums, sizeof(sums));
    BURN_TAP(unit, core, repetition, words[0]);
#pragma unroll
    for (const std::uint32_t word : words) {
      total += std::uint64_t{word} * word;
    }
  }
};

template <Unit unit, typename Product>
__global__ void __launch_bounds__(block_threads)
    burn_block(const uint4* operands, std::uint32_t repetitions, Mark* marks) {
  if constexpr (Product::exists) {
    __shared__ __align__(cuda::shared_alignment) uint4 shared[(a_rows + b_rows) * Product::pitch];
    __shared__ unsigned long long total;
    for (unsigned piece = threadIdx.x; piece < operand_bytes / sizeof(uint4);
         piece += block_threads) {
      Product::store(shared, piece, operands[piece]);
    }
    if (threadIdx.x == 0) {
      total = 0;
    }
    __syncthreads();
    Fingerprint fingerprint{unit};
    asm volatile("mov.u32 %0, %%smid;" : "=r"(fingerprint.core));
#pragma unroll 1
    for (; fingerprint.repetition < repetitions; ++fingerprint.repetition) {
      // Or the compiler could multiply once.
      asm volatile("" ::: "memory");
      Product::multiply(shared, shared + a_rows * Product::pitch, fingerprint);
    }
    atomicAdd(&total, fingerprint.total);
    __syncthreads();
    if (threadIdx.x == 0) {
      marks[blockIdx.x] = {total, fingerprint.core, 0};
    }
  }
}

}  // namespace benchd::burn
