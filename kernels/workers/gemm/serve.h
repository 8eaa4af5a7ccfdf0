#pragma once

#include "kernels/workloads/gemm/cpu_multiplier.h"

// Each library has a worker of its own for the CPU back end. Its threads, signal handlers and
// start-up work end with that process, and so cannot disturb another variant.
namespace benchd::gemm {

// The whole of such a worker's main().
int serve_on_cpu(int argc, char** argv, Variants variants);

}  // namespace benchd::gemm
