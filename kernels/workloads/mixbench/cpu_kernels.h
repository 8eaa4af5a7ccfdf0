#pragma once

#include <cstdint>

#include "kernels/workloads/mixbench/problem.h"

namespace benchd::mixbench {

// The checksum of some tiles, on the calling thread and in the case's instruction set. Not fp16.
std::uint32_t mix_on_cpu(Precision precision, const void* tiles, const Traversal& traversal);

}  // namespace benchd::mixbench
