#include "kernels/backends/cuda/api.h"

#include "common/error.h"

namespace benchd::cuda {

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    fail(status == cudaErrorMemoryAllocation ? ErrorKind::over_limit : ErrorKind::internal,
         "CUDA failed while {}: {} ({})", action, cudaGetErrorString(status),
         cudaGetErrorName(status));
  }
}

}  // namespace benchd::cuda
