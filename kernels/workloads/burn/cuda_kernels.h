#pragma once

#include "kernels/workloads/burn/problem.h"

namespace benchd::burn {

inline constexpr unsigned block_threads = 128;

// Each gives a kernel of (const void* operands, std::uint32_t repetitions, Mark* marks), whose
// blocks leave a mark each. It does nothing if its code is of a generation without that unit.
const void* portable_kernel(Unit unit);
// With wgmma, for the matrix units. Null for fp64, which wgmma lacks.
const void* hopper_kernel(MatrixFormat format);

}  // namespace benchd::burn
