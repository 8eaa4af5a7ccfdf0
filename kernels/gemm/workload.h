#pragma once

#include <memory>

#include "kernels/gemm/variant.h"
#include "kernels/harness/workload.h"

namespace benchd::gemm {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::gemm
