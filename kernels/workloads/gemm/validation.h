#pragma once

#include "kernels/workloads/gemm/problem.h"

namespace benchd::gemm {

// The largest Reference::relative_error that passes.
double tolerance(const Problem& problem);

// The largest Reference::segment_error that passes: midway between none and one wrong entry.
inline constexpr double segment_tolerance = 0.5;

}  // namespace benchd::gemm
