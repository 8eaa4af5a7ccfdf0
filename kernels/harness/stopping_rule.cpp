#include "kernels/harness/stopping_rule.h"

#include <algorithm>

#include "common/statistics.h"
#include "common/worker_protocol.h"

namespace benchd::harness {

bool StoppingRule::is_precise(std::span<const double> samples) const {
  const Summary summary = summarise(samples);
  if (!summary.median_ci95) {
    return false;
  }
  const double half_width = std::max(summary.median - summary.median_ci95->low,
                                     summary.median_ci95->high - summary.median);
  return half_width <= target_error_ * summary.median;
}

bool StoppingRule::should_stop(std::span<const double> samples, double elapsed_s) const {
  if (samples.empty()) {
    return false;
  }
  return elapsed_s >= max_time_s_ || samples.size() >= worker_protocol::max_samples ||
         (samples.size() >= wanted_samples && is_precise(samples));
}

}  // namespace benchd::harness
