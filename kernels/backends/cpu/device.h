#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "kernels/backends/cpu/buffer.h"
#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/host.h"

namespace benchd::cpu {

// The host's processors. Once it is configured, an OpenMP parallel region has the case's number of
// threads, each pinned to its own CPU, and Highway dispatches to the case's instruction set.
class Device final : public harness::Device {
 public:
  void configure(const harness::Parameters& params) override;
  double time(const harness::Launch& launch) override;
  void evict_caches() override;
  [[nodiscard]] std::map<std::string, std::string> environment() const override;

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] const harness::Host& host() const { return host_; }

 private:
  harness::Host host_ = harness::inspect_host();
  int threads_ = 1;
  Buffer<std::uint64_t> eviction_buffer_;
};

}  // namespace benchd::cpu
