#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "benchd/v1/worker.pb.h"
#include "kernels/harness/measure/device.h"

namespace benchd::harness {

// Finds and opens devices. Constructing one touches no driver, because `plan` must not.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // Throws, with the reason, if there are none.
  [[nodiscard]] virtual std::vector<v1::WorkerDevice> find_devices() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Device> open(const v1::WorkerDevice& device) const = 0;

  // Both only for `describe`. The first comes before find_devices, and says what it left out.
  [[nodiscard]] virtual std::vector<std::string> avoid_broken_drivers() const { return {}; }
  // With the remedy. Empty if this worker's code runs there.
  [[nodiscard]] virtual std::string why_unusable(const v1::WorkerDevice& /*device*/) const {
    return "";
  }

  // Execution parameters that it adds to every workload.
  [[nodiscard]] virtual std::vector<v1::Parameter> parameters() const { return {}; }
  // Works out those of them that depend on the device, without opening it.
  virtual void resolve(const v1::WorkerDevice& /*device*/, Parameters& /*params*/) const {}
  // Only for `run`, before anything touches a driver.
  virtual void attend_to(const v1::WorkerDevice& /*device*/) const {}
};

// The spellings by which the daemon knows that two back ends see the same device.
std::string format_uuid(const std::array<std::uint8_t, 16>& bytes);
std::string format_pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function);

}  // namespace benchd::harness
