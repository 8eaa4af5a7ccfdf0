#pragma once

#include <memory>

#include "kernels/harness/workload.h"
#include "kernels/mixbench/variant.h"

namespace benchd::mixbench {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::mixbench
