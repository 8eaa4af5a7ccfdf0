#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/variant.h"
#include "kernels/workloads/gemm/problem.h"

namespace benchd::gemm {

// A variant's code for one problem, bound to its matrices.
struct Routine {
  // Overwrites C with A B.
  harness::Launch launch;
  // For the result: a library's version, or the path that it chose.
  std::map<std::string, std::string> details;
  bool uses_matrix_units = false;
  // Whether the last bits of C may differ from one launch to the next.
  bool sums_in_any_order = false;
  harness::CheckedBy checked_by = harness::CheckedBy::device;
};

// The three matrices on a device, and the routine that works on them. The host is lent each matrix
// in turn, so that a CPU never holds a second copy.
class Multiplier {
 public:
  using Writer = std::function<void(std::span<std::byte>)>;
  using Reader = std::function<void(std::span<const std::byte>)>;

  Multiplier() = default;
  Multiplier(const Multiplier&) = delete;
  Multiplier& operator=(const Multiplier&) = delete;
  virtual ~Multiplier() = default;

  virtual void write_a(const Writer& write) = 0;
  virtual void write_b(const Writer& write) = 0;
  virtual void read_c(const Reader& read) = 0;
  [[nodiscard]] virtual harness::Region c() const = 0;
  [[nodiscard]] virtual const Routine& routine() const = 0;
};

inline std::vector<std::string> every_precision() {
  return {"fp32", "fp64", "tf32", "fp16", "bf16", "fp8", "int8"};
}

// What planning must know of a variant.
struct Traits {
  std::vector<std::string> precisions{"fp32", "fp64"};
  // Throws unsupported for any other problem that it cannot multiply on that device.
  void (*require)(const Problem&, const v1::WorkerDevice&) = nullptr;
  bool is_single_threaded = false;
  // A library or a JIT does not obey --isa.
  bool picks_instruction_set = false;
  // The most that it allocates on the device beside the matrices.
  std::size_t (*scratch_bytes)(const Problem&) = nullptr;
  std::size_t max_matrix_bytes = std::numeric_limits<std::size_t>::max();
};

using Prepare = std::unique_ptr<Multiplier>(harness::Device&, const Problem&);
using Variant = harness::Variant<Prepare, Traits>;
using Variants = std::vector<Variant>;

// Each is defined in its back end's file, and linked into that worker alone.
Variants cpu_variants();
Variants opencl_variants();
Variants cuda_variants();

}  // namespace benchd::gemm
