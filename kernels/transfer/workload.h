#pragma once

#include <memory>

#include "kernels/harness/workload.h"
#include "kernels/transfer/variant.h"

namespace benchd::transfer {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::transfer
