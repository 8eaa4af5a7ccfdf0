#pragma once

#include <memory>

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/gemm/variant.h"

namespace benchd::gemm {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::gemm
