#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/variant.h"
#include "kernels/workloads/memtest/problem.h"

namespace benchd::memtest {

// Blocks of one device's memory, and the launches over them: what a variant provides.
class Tester {
 public:
  Tester() = default;
  Tester(const Tester&) = delete;
  Tester& operator=(const Tester&) = delete;
  virtual ~Tester() = default;

  // Of a GPU: what may be free now. Nothing if the driver does not say.
  [[nodiscard]] virtual std::optional<std::size_t> free_bytes() const { return std::nullopt; }
  [[nodiscard]] virtual bool is_in_host_memory() const { return false; }
  // It lasts as long as the tester. Throws over_limit if the memory cannot be had.
  virtual harness::Region allocate(std::size_t bytes) = 0;
  virtual void launch(const harness::Region& block, const Sweep& sweep) = 0;
  // Of the launches since the last call, for which it waits.
  virtual Tally take_tally() = 0;
};

using Prepare = std::unique_ptr<Tester>(harness::Device&, const v1::WorkerDevice&);
using Variants = std::vector<harness::Variant<Prepare>>;

// Each is defined in its back end's file, and linked into that worker alone.
Variants cpu_variants();
Variants opencl_variants();
Variants cuda_variants();

}  // namespace benchd::memtest
