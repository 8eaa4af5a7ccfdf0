#pragma once

#include <cstdint>
#include <functional>

#include "kernels/harness/sampler.h"

namespace benchd::harness {

// How long `--energy` and `--duration` ask the device to be kept at work; 0 without them.
double least_window_s(const Parameters& params);

// For `--energy`: goes on launching a kernel that has been measured, in the same way.
struct Sustain {
  Device& device;
  CacheMode cache;
  std::uint64_t batch_size;
  // By steady_seconds().
  double until_s;
  std::function<void()> after_batch;

  void run(const Launch& launch) const;
  // It starts them again and again, and observes none.
  void run(const Steps& steps) const;
};

}  // namespace benchd::harness
