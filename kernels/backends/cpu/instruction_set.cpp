#include "kernels/backends/cpu/instruction_set.h"

#include <hwy/targets.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "common/error.h"

namespace benchd::cpu {
namespace {

std::string name_of_target(std::int64_t target) {
  if (target == HWY_AVX3) {
    return "avx512";
  }
  // From version 1.0.4 on, the least that x86-64 gets is SSE2.
  if (target == HWY_SCALAR || target == HWY_EMU128 || (HWY_ARCH_X86 && target > HWY_SSE4)) {
    return "baseline";
  }
  return boost::to_lower_copy(std::string(hwy::TargetName(target)));
}

// Better targets have lower bits.
std::int64_t best_of(std::int64_t targets) { return targets & -targets; }

std::vector<std::string> names_of_targets(std::int64_t targets) {
  std::vector<std::string> names;
  for (; targets != 0; targets -= best_of(targets)) {
    names.push_back(name_of_target(best_of(targets)));
  }
  return names;
}

std::int64_t enabled_targets() {
  const std::int64_t targets = hwy::SupportedTargets();
  // In version 1.0.3, asking makes it dispatch to the best target again, even if that is disabled.
  hwy::GetChosenTarget().Update(targets);
  return targets & HWY_TARGETS;
}

}  // namespace

std::vector<std::string> compiled_instruction_sets() { return names_of_targets(HWY_TARGETS); }

std::vector<std::string> usable_instruction_sets() { return names_of_targets(enabled_targets()); }

void select_instruction_set(const std::string& name) {
  std::int64_t disabled = 0;
  hwy::DisableTargets(disabled);
  for (std::int64_t rest = enabled_targets(); rest != 0; rest -= best_of(rest)) {
    if (name == "auto" || name == name_of_target(best_of(rest))) {
      hwy::DisableTargets(disabled);
      return;
    }
    disabled |= best_of(rest);
  }
  fail(ErrorKind::unsupported, "this CPU has no {}", name);
}

std::string selected_instruction_set() { return name_of_target(best_of(enabled_targets())); }

}  // namespace benchd::cpu
