#pragma once

#include "kernels/harness/measure/comparison.h"

namespace benchd::cuda {

// On the default stream.
void launch_comparison(const harness::Comparison& comparison);

}  // namespace benchd::cuda
