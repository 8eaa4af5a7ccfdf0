#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "kernels/harness/output.h"
#include "kernels/harness/parameters.h"
#include "kernels/harness/phase_timer.h"

namespace benchd::v1 {
class WorkerDevice;
}

namespace benchd::harness {

class Checker;

// Hands work to the device. It need not wait for it.
using Launch = std::function<void()>;

// A cold sample follows a read of this many times the last-level cache. Writing instead would
// leave dirty lines for the timed kernel to evict.
inline constexpr std::size_t eviction_factor = 4;

// An open device, as the harness needs it. Each back end derives its own, which adds the buffers
// and kernels that its variants use.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  // Applies the back end's own parameters before a case.
  virtual void configure(const Parameters& /*params*/) {}
  // Waits for what `launch` started, and returns its duration by the device's own clock.
  virtual double time(const Launch& launch) = 0;
  // Pushes everything out of the caches, ahead of whatever is launched next.
  virtual void evict_caches() = 0;
  // For a soak. A device that works in the host's memory needs none.
  virtual std::shared_ptr<Checker> own_checker() { return nullptr; }
  // What the back end adds to a result's circumstances.
  [[nodiscard]] virtual std::map<std::string, std::string> environment() const { return {}; }

  // The current case's. A back end's buffers and compilers enter their own phases.
  PhaseTimer& phases() { return phases_; }

  // What the cases were planned for. Whoever opens the device sets it, and keeps it alive.
  [[nodiscard]] const v1::WorkerDevice& description() const { return *description_; }
  void set_description(const v1::WorkerDevice& description) { description_ = &description; }

 private:
  PhaseTimer phases_;
  const v1::WorkerDevice* description_ = nullptr;
};

}  // namespace benchd::harness
