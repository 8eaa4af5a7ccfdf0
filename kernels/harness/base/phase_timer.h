#pragma once

#include <chrono>
#include <cstdint>
#include <map>

namespace benchd::harness {

inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

enum class Phase : std::uint8_t { setup, compile, transfer };

// Adds up the host time spent in each phase. A phase inside another, such as a transfer during
// set-up, counts for the inner one alone.
class PhaseTimer {
 public:
  class [[nodiscard]] Scope {
   public:
    Scope(PhaseTimer& timer, Phase phase)
        : timer_(timer), phase_(phase), accounted_before_s_(timer.accounted_s_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      const double inner_s = timer_.accounted_s_ - accounted_before_s_;
      const double own_s = steady_seconds() - start_s_ - inner_s;
      timer_.seconds_[phase_] += own_s;
      timer_.accounted_s_ += own_s;
    }

   private:
    PhaseTimer& timer_;
    Phase phase_;
    double accounted_before_s_;
    double start_s_ = steady_seconds();
  };

  Scope enter(Phase phase) { return {*this, phase}; }
  [[nodiscard]] const std::map<Phase, double>& seconds() const { return seconds_; }

 private:
  std::map<Phase, double> seconds_;
  double accounted_s_ = 0;
};

}  // namespace benchd::harness
