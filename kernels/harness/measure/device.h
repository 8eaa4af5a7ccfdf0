#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/harness/base/parameters.h"
#include "kernels/harness/base/phase_timer.h"

namespace benchd::v1 {
class WorkerDevice;
}

namespace benchd::harness {

// Where a buffer is. One of 16 bytes or more is aligned to 16.
struct Region {
  // An address, or OpenCL's cl_mem.
  void* memory;
  std::size_t bytes;
};

struct NumberFormat {
  const char* name;
  std::size_t bytes;
};

inline constexpr NumberFormat byte_format{.name = "byte", .bytes = 1};
inline constexpr NumberFormat int32_format{.name = "int32", .bytes = 4};
constexpr NumberFormat real_format(bool is_fp64) {
  return {.name = is_fp64 ? "fp64" : "fp32", .bytes = is_fp64 ? sizeof(double) : sizeof(float)};
}

// A buffer that a launch writes.
struct Output {
  std::string name;
  Region region;
  NumberFormat format;
  // Whether the launch also reads it. A soak puts such a buffer back, and poisons any other.
  bool is_carried = false;
};

// Who reads the outputs of a soak.
enum class CheckedBy : std::uint8_t {
  device,
  // They are in the host's memory, and a launch returns only when it has written them.
  host,
  // The same, where OpenMP's idle threads would compete with a library's own.
  calling_thread
};

struct Outputs {
  std::vector<Output> buffers;
  CheckedBy checked_by = CheckedBy::device;
};

// For fp32 or fp64 numbers that are summed in a varying order. Element i may differ from the
// validated one by `relative` times that, plus absolute[i / span].
struct Tolerance {
  double relative = 0;
  std::vector<double> absolute;
  std::size_t span = SIZE_MAX;
};

// By the output's name. One that has none must repeat to the bit.
using Tolerances = std::map<std::string, Tolerance>;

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
