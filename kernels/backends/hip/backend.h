#pragma once

#include "kernels/harness/protocol/backend.h"

namespace benchd::hip {

class Backend final : public harness::Backend {
 public:
  [[nodiscard]] std::string name() const override { return "hip"; }
  [[nodiscard]] std::vector<v1::WorkerDevice> find_devices() const override;
  [[nodiscard]] std::unique_ptr<harness::Device> open(
      const v1::WorkerDevice& device) const override;
};

}  // namespace benchd::hip
