// The V100's own instruction, m8n8k4, in which four groups of eight lanes each multiply a square of
// 8 x 8. A team is a warp, with both operands in its registers and four independent tiles of
// 16 x 16. Later GPUs run it far more slowly.

#include "kernels/workloads/tensor/cuda_rounds.cuh"

namespace benchd::tensor {
namespace {

constexpr unsigned block_size = 256;
constexpr unsigned side = 32;
constexpr unsigned repeats = 16;

// `zero` keeps the compiler from seeing that all rounds are the same.
__global__ void __launch_bounds__(block_size, 1)
    multiply_by_eights(CudaBuffers buffers, unsigned rounds, unsigned zero) {
  const unsigned lane = threadIdx.x % 32;
  const unsigned top = lane / 4 % 2 * 8 + lane / 16 * 4;
  const unsigned left = lane / 8 % 2 * 8;
  uint2 a[slices][2];
  uint2 b[slices][2];
#pragma unroll
  for (unsigned i = 0; i < 2 * slices; ++i) {
    const unsigned line = i / slices * 16 + lane % 4;
    a[i % slices][i / slices] =
        static_cast<const uint2*>(buffers.a)[(line + top) * slices + i % slices];
    b[i % slices][i / slices] =
        static_cast<const uint2*>(buffers.b)[(line + left + lane / 16 * 4) * slices + i % slices];
  }

  add_to_clock(buffers.clock, -1);
  // Two of these for each tile.
  float sums[8][4];
  unsigned checksum = 0;
#pragma unroll 1
  do {
#pragma unroll
    for (unsigned i = 0; i < 32; ++i) {
      sums[i / 4][i % 4] = __uint_as_float(rounds & zero);
    }
#pragma unroll 1
    for (unsigned repeat = 0; repeat < repeats; ++repeat) {
#pragma unroll
      for (unsigned step = 0; step < 4 * slices * slices; ++step) {
        const unsigned tile = step % 4;
        const uint2 row = a[step / 4 / slices][tile / 2];
        const uint2 column = b[step / 4 % slices][tile % 2];
        float* const early = sums[2 * tile];
        float* const late = sums[2 * tile + 1];
        asm volatile(
            "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, "
            "{%8, %9}, {%10, %11}, {%0, %1, %2, %3, %4, %5, %6, %7};"
            : "+f"(early[0]), "+f"(early[1]), "+f"(early[2]), "+f"(early[3]), "+f"(late[0]),
              "+f"(late[1]), "+f"(late[2]), "+f"(late[3])
            : "r"(row.x), "r"(row.y), "r"(column.x), "r"(column.y));
      }
    }
    checksum += sum_of_words(sums);
  } while (--rounds > 0);
  add_to_clock(buffers.clock, 1);

  buffers.checksums[blockIdx.x * block_size + threadIdx.x] = checksum;
  if (blockIdx.x == 0 && threadIdx.x < warpSize) {
#pragma unroll
    for (unsigned i = 0; i < 32; ++i) {
      const unsigned row = i / 16 * 16 + top + (lane & 1) + (i & 2);
      const unsigned column = i / 8 % 2 * 16 + left + (i & 4) + (lane & 2) + (i & 1);
      static_cast<float*>(buffers.sums)[row * side + column] = sums[i / 4][i % 4];
    }
  }
}

}  // namespace

Shape volta_shape(unsigned multiprocessors) {
  return {MatrixFormat::fp16,
          "mma.sync m8n8k4",
          side,
          side,
          sizeof(uint2),
          slices,
          repeats,
          /*rounds=*/75,
          multiprocessors * block_size / 32,
          /*team_size=*/32};
}

void launch_volta(const Shape& shape, const CudaBuffers& buffers) {
  multiply_by_eights<<<shape.teams * shape.team_size / block_size, block_size>>>(buffers,
                                                                                 shape.rounds, 0);
}

}  // namespace benchd::tensor
