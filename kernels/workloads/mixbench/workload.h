#pragma once

#include <memory>

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/mixbench/variant.h"

namespace benchd::mixbench {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::mixbench
