#pragma once

#include "kernels/backends/cpu/device.h"
#include "kernels/workloads/gemm/variant.h"

// The CPU's kernels, in the case's instruction set.
namespace benchd::gemm {

Routine bind_cpu_naive(cpu::Device& device, const Problem& problem, const Matrices& matrices);
Routine bind_cpu_tuned(cpu::Device& device, const Problem& problem, const Matrices& matrices);

}  // namespace benchd::gemm
