#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/variant.h"
#include "kernels/workloads/burn/problem.h"

namespace benchd::burn {

// Some equal launches, each of which fills the device.
struct Trial {
  Unit unit;
  std::span<const std::byte> operands;
  std::uint32_t repetitions;
  std::size_t launches;
};

inline constexpr std::size_t most_trials = 3;
inline constexpr std::size_t most_launches = 256;
inline constexpr std::size_t echo_bytes = std::size_t{8} << 20;

struct Outcome {
  // Launch by launch, with as many for each.
  std::vector<Mark> marks;
  double seconds = 0;
};

// What a variant provides.
class Burner {
 public:
  Burner() = default;
  Burner(const Burner&) = delete;
  Burner& operator=(const Burner&) = delete;
  virtual ~Burner() = default;

  // Those that the device has. The last draws the most power.
  [[nodiscard]] virtual std::vector<Unit> units() const = 0;
  // How many the marks can name; 0 if they name none.
  [[nodiscard]] virtual std::size_t cores() const = 0;
  // It need not wait for them, but has done with their operands.
  virtual void start(std::span<const Trial> trials) = 0;
  // Meanwhile copies `echo_bytes` to the device and back. Only a GPU is asked to.
  virtual std::span<const std::byte> echo(std::span<const std::byte> /*data*/) { return {}; }
  virtual std::vector<Outcome> finish() = 0;
};

using Prepare = std::unique_ptr<Burner>(harness::Device&, const v1::WorkerDevice&);
using Variants = std::vector<harness::Variant<Prepare>>;

// Each is defined in its back end's file, and linked into that worker alone.
Variants cpu_variants();
Variants opencl_variants();
Variants cuda_variants();

}  // namespace benchd::burn
