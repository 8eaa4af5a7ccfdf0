#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/variant.h"
#include "kernels/workloads/cache/problem.h"

namespace benchd::cache {

struct NumaPair {
  unsigned cpu_node;
  unsigned memory_node;
};

// A buffer of words in which word i * stride is values[i % values.size()].
struct Contents {
  std::size_t bytes;
  std::span<const std::uint32_t> values;
  std::size_t stride;
  // Each reader works on a copy in its shared memory.
  bool is_shared = false;
  // On a CPU, how many threads the case has.
  std::size_t cpus = 0;
  std::optional<NumaPair> numa;

  [[nodiscard]] bool is_for_chase() const { return stride > 1; }
};

// A filled buffer on one device, with both kernels: what a variant provides. Each launch writes
// some words, whose sum is its checksum.
class Probe {
 public:
  Probe() = default;
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  virtual ~Probe() = default;

  // What `read` does.
  [[nodiscard]] virtual const Reading& reading() const = 0;
  // These two are timed.
  virtual void read() = 0;
  virtual void chase(const Chase& chase) = 0;

  virtual std::vector<std::uint32_t> checksums() = 0;
  virtual harness::Region output() = 0;
};

struct Traits {
  // Whether it can choose the NUMA nodes of its threads and its memory.
  bool binds_to_nodes = false;
};

using Prepare = std::unique_ptr<Probe>(harness::Device&, const Contents&);
using Variants = std::vector<harness::Variant<Prepare, Traits>>;

// Each is defined in its back end's file, and linked into that worker alone.
Variants cpu_variants();
Variants opencl_variants();
Variants cuda_variants();

}  // namespace benchd::cache
