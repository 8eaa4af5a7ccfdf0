// A block is one warpgroup, and the product is the size of its wgmma.

#include "kernels/workloads/burn/cuda_block.cuh"

namespace benchd::burn {
namespace {

template <MatrixFormat format>
struct WarpgroupProduct {
  static_assert(a_rows == cuda::wgmma_rows && b_rows == cuda::wgmma_columns &&
                row_bytes == cuda::shared_row_bytes && block_threads == cuda::warpgroup_size);
  static constexpr bool exists = true;
  static constexpr unsigned pitch = row_pieces;

  __device__ static void store(uint4* shared, unsigned piece, uint4 value) {
    shared[cuda::swizzled(piece)] = value;
    cuda::publish_to_wgmma();
  }

  __device__ static void multiply(const uint4* a, const uint4* b, Fingerprint& fingerprint) {
    constexpr unsigned slices = row_bytes / cuda::slice_bytes;
    MatrixSum<format> sums[cuda::wgmma_tiles][4] = {};
    cuda::begin_wgmma();
#pragma unroll
    for (unsigned step = 0; step < usual_passes * slices; ++step) {
      cuda::wgmma<format>(sums, cuda::describe_slice(a, step % slices),
                          cuda::describe_slice(b, step % slices), step > 0);
    }
    cuda::end_wgmma();
    cuda::await_wgmma(sums);
    fingerprint.add(sums);
  }
};

}  // namespace

const void* hopper_kernel(MatrixFormat format) {
  const void* kernel = nullptr;
  with_matrix_format(format, [&](auto constant) {
    constexpr MatrixFormat known = decltype(constant)::value;
    if constexpr (known != MatrixFormat::fp64) {
      kernel =
          reinterpret_cast<const void*>(burn_block<matrix_unit(known), WarpgroupProduct<known>>);
    }
  });
  return kernel;
}

}  // namespace benchd::burn
