#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/variant.h"
#include "kernels/workloads/tensor/problem.h"

namespace benchd::tensor {

struct Written {
  // The first team's last round, row by row.
  std::vector<std::uint32_t> sums;
  // Team by team.
  std::vector<std::uint32_t> checksums;
};

// A device's matrix units in one format: what a variant provides.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  [[nodiscard]] virtual const Shape& shape() const = 0;
  // Each row by row.
  virtual void load(std::span<const std::byte> a, std::span<const std::byte> b) = 0;
  // This is what is timed.
  virtual void launch() = 0;
  virtual Written read() = 0;
  virtual harness::Region sums() = 0;
  virtual harness::Region checksums() = 0;
  // Over all launches so far, where a kernel can count its cycles.
  virtual std::optional<double> clock_hz() { return std::nullopt; }
};

struct Traits {
  // Throws unsupported unless the variant has an instruction for that format there.
  std::function<void(const v1::WorkerDevice&, MatrixFormat)> require;
  // Whether it uses the best instructions that benchd has for the device.
  bool is_best = false;
};

using Prepare = std::unique_ptr<Engine>(harness::Device&, MatrixFormat);
using Variants = std::vector<harness::Variant<Prepare, Traits>>;

// Each is defined in its back end's file, and linked into that worker alone.
Variants cpu_variants();
Variants cuda_variants();

}  // namespace benchd::tensor
