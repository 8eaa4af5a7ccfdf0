#pragma once

#include <memory>

#include "kernels/gemm/multiplier.h"
#include "kernels/harness/workload.h"

namespace benchd::gemm {

std::shared_ptr<harness::Workload> make_workload(const Variants& variants);

}  // namespace benchd::gemm
