#include "kernels/workloads/transfer/cuda_kernels.h"

namespace benchd::transfer {
namespace {

__global__ void increment(std::uint32_t* counter) { ++*counter; }

}  // namespace

void launch_increment(std::uint32_t* counter) { increment<<<1, 1>>>(counter); }

}  // namespace benchd::transfer
