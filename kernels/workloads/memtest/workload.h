#pragma once

#include <memory>

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/memtest/variant.h"

namespace benchd::memtest {

std::shared_ptr<harness::Workload> make_workload(Variants variants);

}  // namespace benchd::memtest
