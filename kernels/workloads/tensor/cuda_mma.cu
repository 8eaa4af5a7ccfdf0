// A team is a warp, with both operands in its registers. Its eight tiles are independent, and
// while one warp adds up a round, another keeps the same unit busy.

#include "kernels/workloads/tensor/cuda_rounds.cuh"

namespace benchd::tensor {
namespace {

constexpr unsigned block_size = 256;
constexpr unsigned tiles_down = 2;
constexpr unsigned tiles_across = 4;

// A longer round hides its own adding up, but in fp8 its rounding would hide a lost instruction.
__host__ __device__ constexpr unsigned repeats_in(MatrixFormat format) {
  return format == MatrixFormat::fp8 ? 1 : 16;
}

// `zero` keeps the compiler from seeing that all rounds are the same.
template <MatrixFormat format>
__global__ void __launch_bounds__(block_size, 1)
    multiply_by_warps(CudaBuffers buffers, unsigned rounds, unsigned zero) {
  if constexpr (cuda::has_mma<format>) {
    const auto fragment = [](const void* operand, unsigned eighth, unsigned slice) {
      return cuda::load_fragment(
          static_cast<const char*>(operand) + eighth * 8 * row_bytes + slice * cuda::slice_bytes,
          row_bytes);
    };
    uint2 a[slices][2 * tiles_down];
    uint2 b[slices][tiles_across];
    static_assert(2 * tiles_down == tiles_across);
#pragma unroll
    for (unsigned i = 0; i < slices * tiles_across; ++i) {
      a[i % slices][i / slices] = fragment(buffers.a, i / slices, i % slices);
      b[i % slices][i / slices] = fragment(buffers.b, i / slices, i % slices);
    }

    add_to_clock(buffers.clock, -1);
    MatrixSum<format> sums[tiles_down][tiles_across][4];
    unsigned checksum = 0;
#pragma unroll 1
    do {
      const unsigned words[2] = {rounds & zero, zero};
#pragma unroll
      for (unsigned i = 0; i < tiles_down * tiles_across * 4; ++i) {
        memcpy(&sums[i / 4 / tiles_across][i / 4 % tiles_across][i % 4], words, sizeof(***sums));
      }
#pragma unroll 1
      for (unsigned repeat = 0; repeat < repeats_in(format); ++repeat) {
#pragma unroll
        for (unsigned step = 0; step < slices * slices; ++step) {
#pragma unroll
          for (unsigned tile = 0; tile < tiles_down * tiles_across; ++tile) {
            const unsigned down = tile / tiles_across;
            const unsigned across = tile % tiles_across;
            const uint2* rows = a[step / slices] + 2 * down;
            cuda::mma<format>(sums[down][across], rows[0], rows[1], b[step % slices][across]);
          }
        }
      }
      checksum += sum_of_words(sums[0]) + sum_of_words(sums[1]);
    } while (--rounds > 0);
    add_to_clock(buffers.clock, 1);

    buffers.checksums[blockIdx.x * block_size + threadIdx.x] = checksum;
    if (blockIdx.x == 0 && threadIdx.x < warpSize) {
      store_sums(sums[0], 0, buffers.sums);
      store_sums(sums[1], cuda::tile_rows, buffers.sums);
    }
  }
}

}  // namespace

int built_generation(int generation) {
  int built = 0;
  for (const int architecture : {__CUDA_ARCH_LIST__}) {
    built = architecture / 10 <= generation ? architecture / 10 : built;
  }
  return built;
}

int loaded_generation() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, multiply_by_warps<MatrixFormat::fp16>);
  return attributes.ptxVersion;
}

Shape mma_shape(MatrixFormat format, unsigned multiprocessors) {
  return {format,
          "mma.sync",
          tiles_down * cuda::tile_rows,
          tiles_across * cuda::tile_columns,
          cuda::slice_bytes,
          slices,
          repeats_in(format),
          /*rounds=*/1200 / repeats_in(format) | 1,
          multiprocessors * block_size / 32,
          /*team_size=*/32};
}

void launch_mma(const Shape& shape, const CudaBuffers& buffers) {
  with_matrix_format(shape.format, [&](auto format) {
    multiply_by_warps<decltype(format)::value>
        <<<shape.teams * shape.team_size / block_size, block_size>>>(buffers, shape.rounds, 0);
  });
}

}  // namespace benchd::tensor
