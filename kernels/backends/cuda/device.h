#pragma once

#include <memory>
#include <optional>

#include "kernels/backends/cuda/api.h"
#include "kernels/backends/cuda/buffer.h"
#include "kernels/harness/measure/device.h"

namespace benchd::cuda {

// Times work by the GPU's clock, without waiting for it until asked.
class Timer {
 public:
  void enclose(const harness::Launch& launch);
  [[nodiscard]] double wait_for_seconds() const;

 private:
  using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;
  static Event create_event();

  Event start_ = create_event();
  Event stop_ = create_event();
};

// The process's current GPU. All work goes to its default stream, and a launch that fails is
// noticed by the timer or the transfer that follows it.
class Device final : public harness::Device {
 public:
  // Evicting the caches allows for one of `unreported_cache_bytes` behind the L2.
  explicit Device(int ordinal, std::size_t unreported_cache_bytes = 0);

  double time(const harness::Launch& launch) override;
  void evict_caches() override;
  std::shared_ptr<harness::Checker> own_checker() override;

  [[nodiscard]] const cudaDeviceProp& properties() const { return properties_; }

  template <typename T>
  Buffer<T> allocate(std::size_t size) {
    return {phases(), size};
  }

 private:
  cudaDeviceProp properties_;
  std::size_t cache_bytes_;
  Timer timer_;
  std::optional<Buffer<uint4>> eviction_buffer_;
};

}  // namespace benchd::cuda
