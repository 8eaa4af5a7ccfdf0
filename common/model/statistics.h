#pragma once

#include <optional>
#include <span>

namespace benchd {

struct Interval {
  double low;
  double high;
};

struct Summary {
  double median;
  double minimum;
  // Holds the true median at least 95% of the time, whatever the distribution. No such interval
  // exists under six values.
  std::optional<Interval> median_ci95;
};

// `values` must not be empty.
Summary summarise(std::span<const double> values);

}  // namespace benchd
