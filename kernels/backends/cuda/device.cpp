#include "kernels/backends/cuda/device.h"

#include <algorithm>
#include <utility>

#include "kernels/backends/cuda/comparison.h"
#include "kernels/backends/cuda/eviction.h"
#include "kernels/harness/measure/checker.h"

namespace benchd::cuda {
namespace {

cudaDeviceProp make_current(int ordinal) {
  check(cudaSetDevice(ordinal), "opening the GPU");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "describing the GPU");
  return properties;
}

class CudaChecker final : public harness::Checker {
 public:
  explicit CudaChecker(harness::PhaseTimer& phases) : phases_(phases) {}

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    const auto memory = std::make_shared<Memory>(phases_, bytes);
    return {memory, memory->get()};
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    check(cudaGetLastError(), "launching a kernel");
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "checking a launch");
  }
  void poison(const harness::Region& region) override {
    check(cudaMemsetAsync(region.memory, 0xff, region.bytes), "poisoning an output");
  }

  void launch_timed(const harness::Launch& launch) override {
    if (running_ == timers_.size()) {
      timers_.emplace_back();
    }
    timers_[running_++].enclose(launch);
  }
  void compare(const harness::Comparison& comparison) override { launch_comparison(comparison); }
  std::vector<double> take_times_s() override {
    std::vector<double> times_s(std::exchange(running_, 0));
    for (std::size_t i = 0; i < times_s.size(); ++i) {
      times_s[i] = timers_[i].wait_for_seconds();
    }
    return times_s;
  }

 private:
  harness::PhaseTimer& phases_;
  std::vector<Timer> timers_;
  std::size_t running_ = 0;
};

}  // namespace

Device::Device(int ordinal, std::size_t unreported_cache_bytes)
    : properties_(make_current(ordinal)),
      cache_bytes_(std::max<std::size_t>(properties_.l2CacheSize, unreported_cache_bytes)) {}

Timer::Event Timer::create_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating a timer");
  return {event, cudaEventDestroy};
}

void Timer::enclose(const harness::Launch& launch) {
  check(cudaEventRecord(start_.get()), "starting the timer");
  launch();
  check(cudaEventRecord(stop_.get()), "stopping the timer");
}

double Timer::wait_for_seconds() const {
  check(cudaGetLastError(), "launching a kernel");
  check(cudaEventSynchronize(stop_.get()), "running kernels");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading the timer");
  return 1e-3 * milliseconds;
}

double Device::time(const harness::Launch& launch) {
  timer_.enclose(launch);
  return timer_.wait_for_seconds();
}

std::shared_ptr<harness::Checker> Device::own_checker() {
  return std::make_shared<CudaChecker>(phases());
}

void Device::evict_caches() {
  if (!eviction_buffer_) {
    eviction_buffer_ = allocate<uint4>(harness::eviction_factor * cache_bytes_ / sizeof(uint4));
  }
  launch_eviction(eviction_buffer_->data(), eviction_buffer_->size());
}

}  // namespace benchd::cuda
