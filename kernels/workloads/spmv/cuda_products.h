#pragma once

#include <functional>
#include <string>

#include "kernels/harness/base/phase_timer.h"
#include "kernels/workloads/spmv/packed.h"

// The products that need an optional library. Each is made for the operands that it is then called
// with, on the current GPU.
namespace benchd::spmv {

using CudaProduct = std::function<void(const Operands&)>;

// Both are empty if the library is there.
std::string why_cusparse_is_missing();
std::string why_nvrtc_is_missing();

CudaProduct make_cusparse_csr(harness::PhaseTimer& phases, const Operands& a);
CudaProduct make_cusparse_bsr(Order order);
CudaProduct make_jit_product(harness::PhaseTimer& phases, const Operands& a);

}  // namespace benchd::spmv
