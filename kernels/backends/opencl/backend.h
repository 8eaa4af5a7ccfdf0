#pragma once

#include "kernels/harness/protocol/backend.h"

namespace benchd::opencl {

class Backend final : public harness::Backend {
 public:
  [[nodiscard]] std::string name() const override { return "opencl"; }
  [[nodiscard]] std::vector<v1::WorkerDevice> find_devices() const override;
  [[nodiscard]] std::unique_ptr<harness::Device> open(
      const v1::WorkerDevice& device) const override;
  [[nodiscard]] std::vector<std::string> avoid_broken_drivers() const override;
  [[nodiscard]] std::vector<v1::Parameter> parameters() const override;
  void resolve(const v1::WorkerDevice& device, harness::Parameters& params) const override;

 private:
  // What avoid_broken_drivers() left out, as it ends each locator.
  mutable std::string avoided_;
};

}  // namespace benchd::opencl
