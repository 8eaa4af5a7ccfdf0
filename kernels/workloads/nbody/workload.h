#pragma once

#include <memory>

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/nbody/variant.h"

namespace benchd::nbody {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::nbody
