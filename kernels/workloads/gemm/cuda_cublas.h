#pragma once

#include <string>

#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/gemm/variant.h"

namespace benchd::gemm {

// Empty if it is installed.
// What NVIDIA advises for Hopper, and what cuBLAS takes for itself there.
constexpr std::size_t cublas_workspace_bytes = std::size_t{32} << 20;

void require_cublas_alignment(const Problem& problem, const v1::WorkerDevice& device);
std::string why_cublas_is_missing();

Routine bind_cublas(cuda::Device& device, const Problem& problem, const Matrices& matrices);

}  // namespace benchd::gemm
