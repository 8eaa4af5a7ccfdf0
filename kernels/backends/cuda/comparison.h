#pragma once

#include "kernels/harness/comparison.h"

namespace benchd::cuda {

// On the default stream.
void launch_comparison(const harness::Comparison& comparison);

}  // namespace benchd::cuda
