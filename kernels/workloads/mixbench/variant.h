#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/variant.h"
#include "kernels/workloads/mixbench/problem.h"

namespace benchd::mixbench {

struct Contents {
  Precision precision;
  // Repeated to fill the buffer. It is no longer than that.
  std::span<const std::uint32_t> pattern;
  std::size_t bytes;
};

// A filled buffer on one device, with its kernel: what a variant provides. It serves a whole sweep
// of iterations.
class Mixer {
 public:
  Mixer() = default;
  Mixer(const Mixer&) = delete;
  Mixer& operator=(const Mixer&) = delete;
  virtual ~Mixer() = default;

  // Settles what a launch does, and poisons its output.
  virtual void aim(const Traversal& traversal) = 0;
  // This is what is timed.
  virtual void launch() = 0;
  // The last launch's shares of the checksum.
  virtual std::vector<std::uint32_t> partial_checksums() = 0;
  // Where they are. They are the same for every launch.
  virtual harness::Region partials() = 0;
};

using Prepare = std::unique_ptr<Mixer>(harness::Device&, const Contents&);
using Variants = std::vector<harness::Variant<Prepare>>;

// Each is defined in its back end's file, and linked into that worker alone.
Variants cpu_variants();
Variants opencl_variants();
Variants cuda_variants();  // and into HIP's
Variants sycl_variants();

}  // namespace benchd::mixbench
