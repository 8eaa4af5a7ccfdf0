#pragma once

#include "kernels/backends/cpu/device.h"
#include "kernels/workloads/gemm/trial.h"

// The CPU's kernels, in the case's instruction set.
namespace benchd::gemm {

Routine bind_cpu_naive(cpu::Device& device, const Problem& problem, const Matrices& matrices);
// Those of `tuned` in fp32 and fp64.
std::vector<Path> cpu_paths(const Problem& problem, const Matrices& matrices, int threads);

}  // namespace benchd::gemm
