#pragma once

#include "kernels/harness/measure/device.h"

namespace benchd::test {

// A device whose time passes only when a launch spends some.
class FakeDevice final : public harness::Device {
 public:
  double time(const harness::Launch& launch) override {
    const double start_s = now_s;
    launch();
    return (now_s - start_s) * clock_rate;
  }
  void evict_caches() override { ++evictions; }

  double now_s = 0;
  // Of the device's clock against the host's.
  double clock_rate = 1;
  int evictions = 0;
};

}  // namespace benchd::test
