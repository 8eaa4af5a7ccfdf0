#pragma once

#include "kernels/backends/cpu/device.h"
#include "kernels/workloads/gemm/variant.h"

namespace benchd::gemm {

using CpuBinder = std::function<Routine(cpu::Device&, const Problem&, const Matrices&)>;

// A variant's `prepare`: allocates the matrices in host memory and has `bind` make the routine.
std::function<Prepare> on_cpu(CpuBinder bind);

}  // namespace benchd::gemm
