#pragma once

#include "kernels/workloads/gemm/problem.h"

// Launchers for the GPU's kernels, on the default stream.
namespace benchd::gemm {

struct CudaLimits {
  unsigned multiprocessors;
  std::size_t shared_bytes_per_block;
};

template <typename Real>
struct CudaKernel {
  void (*launch)(const Operands<Real>&);
  const char* name;
  bool uses_matrix_units;
};

template <typename Real>
struct CudaKernels {
  static void launch_naive(const Operands<Real>& operands);
  // Picks the kernel for this shape and GPU, and makes it ready to launch.
  static CudaKernel<Real> tuned(const Shape& shape, const CudaLimits& limits);
};

}  // namespace benchd::gemm
