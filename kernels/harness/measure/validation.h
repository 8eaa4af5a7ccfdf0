#pragma once

#include <cmath>
#include <limits>

namespace benchd::harness {

// Half the distance from 1 to the next number.
template <typename Real>
inline constexpr double unit_roundoff = std::numeric_limits<Real>::epsilon() / 2;

constexpr double roundoff_of(bool is_fp64) {
  return is_fp64 ? unit_roundoff<double> : unit_roundoff<float>;
}

// The largest of many errors. Unlike std::max, it never loses a NaN.
class WorstError {
 public:
  // `scale` is the sum of the magnitudes that went into the reference, so that cancellation does
  // not count against the kernel. Where it is zero, only an exact result passes.
  void add(double difference, double scale) {
    const double error = difference == 0 ? 0 : std::abs(difference) / scale;
    if (std::isnan(error) || error > worst_) {
      worst_ = error;
    }
  }

  [[nodiscard]] double value() const { return worst_; }

 private:
  double worst_ = 0;
};

}  // namespace benchd::harness
