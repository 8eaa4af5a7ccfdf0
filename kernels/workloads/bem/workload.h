#pragma once

#include <memory>

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/bem/variant.h"

namespace benchd::bem {

std::shared_ptr<harness::Workload> make_workload(Variants variants);
// The same, with the parameter `vector-width`.
std::shared_ptr<harness::Workload> make_opencl_workload(Variants variants);

}  // namespace benchd::bem
