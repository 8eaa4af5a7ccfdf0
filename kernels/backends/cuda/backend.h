#pragma once

#include "benchd/v1/device.pb.h"
#include "kernels/backends/cuda/api.h"
#include "kernels/harness/protocol/backend.h"

namespace benchd::cuda {

// CUDA gives a card's rated clock, which many boost beyond: `boost_clock_hz` is used if higher.
v1::DeviceSpec spec_of(int ordinal, const cudaDeviceProp& properties, double boost_clock_hz);

class Backend final : public harness::Backend {
 public:
  [[nodiscard]] std::string name() const override { return "cuda"; }
  void attend_to(const v1::WorkerDevice& device) const override;
  [[nodiscard]] std::vector<v1::WorkerDevice> find_devices() const override;
  [[nodiscard]] std::unique_ptr<harness::Device> open(
      const v1::WorkerDevice& device) const override;
  [[nodiscard]] std::string why_unusable(const v1::WorkerDevice& device) const override;

 private:
  static std::vector<v1::WorkerDevice> visible_devices();
};

}  // namespace benchd::cuda
