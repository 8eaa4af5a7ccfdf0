// A team is a warpgroup, with A in its registers and B in shared memory. While one waits for a
// round and adds it up, the block's other three keep the units busy. Power bounds it, not issue:
// the clock falls as far as the data makes it.

#include "kernels/workloads/tensor/cuda_rounds.cuh"

namespace benchd::tensor {
namespace {

constexpr unsigned warpgroups = 4;
constexpr unsigned block_size = warpgroups * cuda::warpgroup_size;
static_assert(row_bytes == cuda::shared_row_bytes);

template <MatrixFormat format>
__global__ void __launch_bounds__(block_size, 1)
    multiply_by_warpgroups(CudaBuffers buffers, unsigned rounds) {
  constexpr unsigned pieces = cuda::wgmma_columns * row_bytes / sizeof(uint4);
  __shared__ __align__(cuda::shared_alignment) uint4 b[pieces];
  for (unsigned piece = threadIdx.x; piece < pieces; piece += block_size) {
    b[cuda::swizzled(piece)] = static_cast<const uint4*>(buffers.b)[piece];
  }
  const unsigned first_row = threadIdx.x % cuda::warpgroup_size / 32 * cuda::tile_rows;
  uint4 a[slices];
#pragma unroll
  for (unsigned slice = 0; slice < slices; ++slice) {
    a[slice] = cuda::load_wgmma_fragment(
        static_cast<const char*>(buffers.a) + first_row * row_bytes + slice * cuda::slice_bytes,
        row_bytes);
  }
  cuda::publish_to_wgmma();
  __syncthreads();

  add_to_clock(buffers.clock, -1);
  MatrixSum<format> sums[cuda::wgmma_tiles][4] = {};
  unsigned checksum = 0;
#pragma unroll 1
  do {
    cuda::begin_wgmma();
#pragma unroll
    for (unsigned step = 0; step < slices * slices; ++step) {
      cuda::wgmma<format>(sums, a[step / slices], cuda::describe_slice(b, step % slices), step > 0);
    }
    cuda::end_wgmma();
    cuda::await_wgmma(sums);
    checksum += sum_of_words(sums);
  } while (--rounds > 0);
  add_to_clock(buffers.clock, 1);

  buffers.checksums[blockIdx.x * block_size + threadIdx.x] = checksum;
  if (blockIdx.x == 0 && threadIdx.x < cuda::warpgroup_size) {
    store_sums(sums, first_row, buffers.sums);
  }
}

}  // namespace

bool can_run_wgmma() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, multiply_by_warpgroups<MatrixFormat::fp16>);
  return cudaGetLastError() == cudaSuccess;
}

Shape wgmma_shape(MatrixFormat format, unsigned multiprocessors) {
  return {format,
          "wgmma",
          cuda::wgmma_rows,
          cuda::wgmma_columns,
          cuda::slice_bytes,
          slices,
          /*repeats=*/1,
          /*rounds=*/501,
          multiprocessors * warpgroups,
          cuda::warpgroup_size};
}

void launch_wgmma(const Shape& shape, const CudaBuffers& buffers) {
  with_matrix_format(shape.format, [&](auto format) {
    if constexpr (decltype(format)::value != MatrixFormat::fp64) {
      multiply_by_warpgroups<decltype(format)::value>
          <<<shape.teams / warpgroups, block_size>>>(buffers, shape.rounds);
    }
  });
}

}  // namespace benchd::tensor
