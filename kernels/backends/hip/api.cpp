// Stands in for cuda/api.cpp, so that the shared files' errors name HIP.

#include "kernels/backends/cuda/api.h"

#include "common/error.h"

namespace benchd::cuda {

void check(hipError_t status, const char* action) {
  if (status != hipSuccess) {
    fail(status == hipErrorOutOfMemory ? ErrorKind::over_limit : ErrorKind::internal,
         "HIP failed while {}: {}", action, hipGetErrorString(status));
  }
}

}  // namespace benchd::cuda
