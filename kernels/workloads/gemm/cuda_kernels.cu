#include <type_traits>

#include "kernels/workloads/gemm/cuda_kernels.h"
#include "kernels/workloads/gemm/cuda_warps.cuh"

namespace benchd::gemm {
namespace {

template <typename Real>
__global__ void multiply_naively(const Operands<Real> operands) {
  const auto [m, n, k] = operands.shape;
  const std::size_t entry = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (entry >= m * n) {
    return;
  }
  const std::size_t i = entry / n;
  const std::size_t j = entry % n;
  Real sum = 0;
  for (std::size_t p = 0; p < k; ++p) {
    sum += operands.a[i * k + p] * operands.b[p * n + j];
  }
  operands.c[entry] = sum;
}

template <typename Warp>
constexpr std::size_t shared_bytes = Warp::stages * Warp::stage_size * sizeof(typename Warp::Real);

template <typename Warp>
std::size_t tile_count(const Shape& shape) {
  return divide_up(shape.m, Warp::rows) * divide_up(shape.n, Warp::columns);
}

template <typename Warp>
void launch_tiles(const Operands<typename Warp::Real>& operands) {
  const auto blocks = static_cast<unsigned>(tile_count<Warp>(operands.shape));
  constexpr std::size_t bytes = shared_bytes<Warp>;
  multiply_tiles<Warp><<<blocks, Warp::threads, bytes>>>(operands);
}

template <typename Warp>
CudaKernel<typename Warp::Real> ready(const char* name, bool uses_matrix_units = false) {
  // If this fails, so does the launch, which is checked.
  cudaFuncSetAttribute(multiply_tiles<Warp>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       shared_bytes<Warp>);
  return {launch_tiles<Warp>, name, uses_matrix_units};
}

// Large tiles pay only if they keep half the multiprocessors busy with entries that exist.
template <typename Warp>
bool suits(const Shape& shape, const CudaLimits& limits) {
  return shared_bytes<Warp> <= limits.shared_bytes_per_block && 2 * shape.m > Warp::rows &&
         2 * shape.n > Warp::columns && 2 * tile_count<Warp>(shape) >= limits.multiprocessors;
}

// Whether the driver took the kernel from code for sm_90 or later.
template <typename Warp>
bool has_matrix_instructions() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, multiply_tiles<Warp>);
  return attributes.ptxVersion >= 90;
}

template <typename Real>
using SmallTile = VectorWarp<Real, 64, 64, 4, 4, false>;
template <bool IsAligned>
using LargeTile = VectorWarp<float, 128, 256, 8, 16, IsAligned>;

}  // namespace

template <typename Real>
void CudaKernels<Real>::launch_naive(const Operands<Real>& operands) {
  constexpr unsigned threads = 256;
  const auto blocks =
      static_cast<unsigned>(divide_up(operands.shape.m * operands.shape.n, threads));
  multiply_naively<<<blocks, threads>>>(operands);
}

template <typename Real>
CudaKernel<Real> CudaKernels<Real>::tuned(const Shape& shape, const CudaLimits& limits) {
  if constexpr (std::is_same_v<Real, float>) {
    if (suits<LargeTile<true>>(shape, limits)) {
      return shape.n % 4 == 0 ? ready<LargeTile<true>>("large tiles")
                              : ready<LargeTile<false>>("large tiles, unaligned");
    }
  } else if (suits<MatrixWarp<true>>(shape, limits) &&
             has_matrix_instructions<MatrixWarp<true>>()) {
    return shape.n % 2 == 0 && shape.k % 2 == 0
               ? ready<MatrixWarp<true>>("large tiles", true)
               : ready<MatrixWarp<false>>("large tiles, unaligned", true);
  }
  return ready<SmallTile<Real>>("small tiles");
}

template struct CudaKernels<float>;
template struct CudaKernels<double>;

}  // namespace benchd::gemm
