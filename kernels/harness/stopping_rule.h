#pragma once

#include <cstddef>
#include <span>

namespace benchd::harness {

// Decides when a case has been sampled enough.
class StoppingRule {
 public:
  static constexpr std::size_t wanted_samples = 10;

  StoppingRule(double target_error, double max_time_s)
      : target_error_(target_error), max_time_s_(max_time_s) {}

  // Whether both ends of the median's 95% interval lie within the target of it.
  [[nodiscard]] bool is_precise(std::span<const double> samples) const;
  // Never before the first sample, whatever the budget.
  [[nodiscard]] bool should_stop(std::span<const double> samples, double elapsed_s) const;
  [[nodiscard]] double max_time_s() const { return max_time_s_; }

 private:
  double target_error_;
  double max_time_s_;
};

}  // namespace benchd::harness
