#pragma once

#include <memory>

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/spmv/variant.h"

namespace benchd::spmv {

std::shared_ptr<harness::Workload> make_workload(Variants variants);
// It takes only `tuned` from among them.
std::shared_ptr<harness::Workload> make_bicgstab_workload(const Variants& variants);

}  // namespace benchd::spmv
