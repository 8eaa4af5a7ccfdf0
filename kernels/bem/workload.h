#pragma once

#include <memory>

#include "kernels/bem/variant.h"
#include "kernels/harness/workload.h"

namespace benchd::bem {

std::shared_ptr<harness::Workload> make_workload(Variants variants);
// The same, with the parameter `vector-width`.
std::shared_ptr<harness::Workload> make_opencl_workload(Variants variants);

}  // namespace benchd::bem
