#pragma once

#include <memory>

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/tensor/variant.h"

namespace benchd::tensor {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::tensor
