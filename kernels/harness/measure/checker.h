#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/harness/measure/comparison.h"
#include "kernels/harness/measure/device.h"

namespace benchd::harness {

// What a soak needs of a back end. The device does all of it in order, and only `read`, `write`
// and `take_times_s` need wait for that. A void* is as Region::memory.
class Checker {
 public:
  Checker() = default;
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  virtual ~Checker() = default;

  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  // Sets every bit, which is a NaN in every real format.
  virtual void poison(const Region& region) = 0;
  // These two suit a device whose `copy` waits, and takes the host's addresses too.
  virtual void write(void* to, std::span<const std::byte> from) {
    copy(to, from.data(), from.size());
  }
  virtual void read(void* from, std::span<std::byte> to) { copy(to.data(), from, to.size()); }
  [[nodiscard]] virtual bool has_addresses() const { return true; }

  virtual void launch_timed(const Launch& launch) = 0;
  virtual void compare(const Comparison& comparison) = 0;
  // Of each launch since the last call, by the device's clock.
  virtual std::vector<double> take_times_s() = 0;
};

std::shared_ptr<Checker> make_checker(Device& device, CheckedBy checked_by);

}  // namespace benchd::harness
