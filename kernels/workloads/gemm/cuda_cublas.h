#pragma once

#include <string>

#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/gemm/variant.h"

namespace benchd::gemm {

// Empty if it is installed.
std::string why_cublas_is_missing();

Routine bind_cublas(cuda::Device& device, const Problem& problem, const Matrices& matrices);

}  // namespace benchd::gemm
