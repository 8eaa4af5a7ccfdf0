// What kernels that are compiled for both CUDA and HIP need of a warp. They take its size as a
// template parameter, since one HIP program serves GPUs with 32 lanes and with 64.

#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

namespace benchd::cuda {

// Calls `launch` with the device's warp size as a std::integral_constant.
template <typename Launch>
void with_warp_size(unsigned warp_size, Launch launch) {
  switch (warp_size) {
    case 32:
      return launch(std::integral_constant<unsigned, 32>{});
#ifdef __HIP__
    case 64:
      return launch(std::integral_constant<unsigned, 64>{});
#endif
    default:
      throw std::runtime_error("no kernel is compiled for warps of " + std::to_string(warp_size));
  }
}

// Every lane of the warp must take part in each of these.
#ifdef __HIP__

template <typename T>
__device__ T from_lane(T value, unsigned lane) {
  return __shfl(value, static_cast<int>(lane));
}

template <typename T>
__device__ T from_lane_above(T value, unsigned distance) {
  return __shfl_down(value, distance);
}

// The lanes move in step, so only the order of their memory accesses needs keeping.
__device__ inline void sync_warp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

#else

template <typename T>
__device__ T from_lane(T value, unsigned lane) {
  return __shfl_sync(~0U, value, lane);
}

template <typename T>
__device__ T from_lane_above(T value, unsigned distance) {
  return __shfl_down_sync(~0U, value, distance);
}

__device__ inline void sync_warp() { __syncwarp(); }

#endif

}  // namespace benchd::cuda
