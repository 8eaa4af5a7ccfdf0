#include "kernels/backends/cuda/device.h"

#include <algorithm>

#include "kernels/backends/cuda/eviction.h"

namespace benchd::cuda {
namespace {

cudaDeviceProp make_current(int ordinal) {
  check(cudaSetDevice(ordinal), "opening the GPU");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "describing the GPU");
  return properties;
}

}  // namespace

Device::Device(int ordinal, std::size_t unreported_cache_bytes)
    : properties_(make_current(ordinal)),
      cache_bytes_(std::max<std::size_t>(properties_.l2CacheSize, unreported_cache_bytes)) {}

Device::Event Device::create_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating a timer");
  return {event, cudaEventDestroy};
}

double Device::time(const harness::Launch& launch) {
  check(cudaEventRecord(start_.get()), "starting the timer");
  launch();
  check(cudaEventRecord(stop_.get()), "stopping the timer");
  check(cudaGetLastError(), "launching a kernel");
  check(cudaEventSynchronize(stop_.get()), "running kernels");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading the timer");
  return 1e-3 * milliseconds;
}

void Device::evict_caches() {
  if (!eviction_buffer_) {
    eviction_buffer_ = allocate<uint4>(harness::eviction_factor * cache_bytes_ / sizeof(uint4));
  }
  launch_eviction(eviction_buffer_->data(), eviction_buffer_->size());
}

}  // namespace benchd::cuda
