#pragma once

#include <memory>

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/transfer/variant.h"

namespace benchd::transfer {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::transfer
