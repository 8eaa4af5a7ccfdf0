#pragma once

#include <cuda_runtime_api.h>

namespace benchd::cuda {

// Throws, naming what failed, unless the status is cudaSuccess.
void check(cudaError_t status, const char* action);

}  // namespace benchd::cuda
