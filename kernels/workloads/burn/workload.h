#pragma once

#include <memory>

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/burn/variant.h"

namespace benchd::burn {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::burn
