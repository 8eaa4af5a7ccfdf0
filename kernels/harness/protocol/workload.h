#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <vector>

#include "benchd/v1/worker.pb.h"
#include "kernels/harness/measure/case_run.h"
#include "kernels/harness/measure/variant.h"

namespace benchd::harness {

// On a CPU the two come out of the same memory.
struct MemoryNeed {
  std::uint64_t host_bytes = 0;
  std::uint64_t device_bytes = 0;
  // What a soak adds on the device: a copy of each output, and another if it is carried.
  std::uint64_t soak_bytes = 0;
};

// Names with values.
using ParameterValues = std::set<std::pair<std::string, std::string>>;

struct PlanContext {
  const v1::WorkerDevice& device;
  const InputFiles& inputs;
  // What the submitter gave, as opposed to defaults.
  const Parameters& given;
  // What they gave for any case of the sweep: a parameter may be meant for another one.
  const ParameterValues& swept;
};

// Throws unsupported, with both figures, if the device allows no single buffer that large.
void require_buffer(const v1::WorkerDevice& device, std::uint64_t bytes);
// Whether a case has all cores and their best instructions, as one must to show the ceilings.
bool has_whole_device(const Parameters& params, const v1::WorkerDevice& device);

// A problem with its reference, and the variants that one worker has for it. It lives as long as
// the worker, so it may keep what is dear to build from one case to the next.
class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  [[nodiscard]] virtual v1::Workload describe() const = 0;
  // If not, a precision that the device's back end does not list is refused before `plan`.
  [[nodiscard]] virtual bool checks_precision() const { return false; }
  // Checks a case whose defaults are filled in, sets the parameters that follow from others or
  // from an input, and erases those that do not apply. Throws invalid_input or unsupported.
  virtual MemoryNeed plan(Case& planned, const PlanContext& context) = 0;
  virtual void run(CaseRun& run) = 0;
};

using Workloads = std::vector<std::shared_ptr<Workload>>;

template <typename Factory, typename Traits>
void add_variants(v1::Workload& workload, const std::vector<Variant<Factory, Traits>>& variants) {
  for (const auto& variant : variants) {
    v1::Variant& described = *workload.add_variants();
    described.set_name(variant.info.name);
    described.set_description(variant.info.description);
    described.set_revision(variant.info.revision);
    described.set_unavailable_reason(variant.info.unavailable_reason);
  }
}

}  // namespace benchd::harness
