#pragma once

#include <string>
#include <vector>

#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/gemm/cuda_kernels.h"
#include "kernels/workloads/gemm/variant.h"

// How `tuned` chooses a kernel, and a division of the work, for a shape and a GPU.
namespace benchd::gemm {

// The most that it allocates beside the matrices.
constexpr std::size_t partial_sums_bytes = std::size_t{64} << 20;

template <typename Real>
struct CudaPath {
  CudaKernel<Real> kernel;
  Division division;

  // "vector 64x64x16, 12 tiles split 11 ways"
  [[nodiscard]] std::string name() const;
};

template <typename Real>
struct CudaPaths {
  // The kernels that can multiply this shape on this GPU, ready to launch.
  static std::vector<CudaKernel<Real>> kernels(const cudaDeviceProp& gpu, const Shape& shape);
  // Splits the last `split_tiles` tiles into `parts`, or fewer of either if there are not so many.
  static CudaPath<Real> divide(const CudaKernel<Real>& kernel, const Shape& shape,
                               std::size_t split_tiles, std::size_t parts);
};

// Times the paths that a model finds promising, and takes the fastest. It runs them on the matrices
// as they were allocated, full of NaNs, and so leaves nothing in C that could pass for a product.
Routine bind_cuda_tuned(cuda::Device& device, const Problem& problem, const Matrices& matrices);

}  // namespace benchd::gemm
