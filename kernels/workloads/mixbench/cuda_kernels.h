#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/workloads/mixbench/problem.h"

namespace benchd::mixbench {

std::size_t cuda_partial_count(const Traversal& traversal, unsigned warp_size);

void launch_cuda_mix(Precision precision, const void* tiles, const Traversal& traversal,
                     unsigned warp_size, std::uint32_t* partials);

}  // namespace benchd::mixbench
