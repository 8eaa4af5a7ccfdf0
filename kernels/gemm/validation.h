#pragma once

#include "kernels/gemm/problem.h"

namespace benchd::gemm {

// The largest Reference::relative_error that passes.
double tolerance(const Problem& problem);

}  // namespace benchd::gemm
