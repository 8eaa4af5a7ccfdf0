#pragma once

#include <memory>

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/cache/variant.h"

namespace benchd::cache {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::cache
