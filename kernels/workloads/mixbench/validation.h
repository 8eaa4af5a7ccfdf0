#pragma once

#include <cstdint>
#include <vector>

#include "kernels/harness/measure/case_run.h"
#include "kernels/workloads/mixbench/problem.h"

namespace benchd::mixbench {

// The checksum must be the reference's to the bit, with multiply-adds either fused or not.
void validate(harness::CaseRun& run, Precision precision, const std::vector<std::uint32_t>& pattern,
              const Traversal& traversal, std::uint32_t checksum);

}  // namespace benchd::mixbench
