#include "common/model/statistics.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <vector>

namespace benchd {

Summary summarise(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const std::size_t count = sorted.size();
  Summary summary{.median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
                  .minimum = sorted.front()};

  // The number of values below the true median is binomial, so the values ranked k from either
  // end (from 0) enclose it unless at most k fall on one side.
  const boost::math::binomial below(static_cast<double>(count), 0.5);
  constexpr double tail = 0.025;
  if (cdf(below, 0) <= tail) {
    const auto rank = static_cast<std::size_t>(quantile(below, tail));  // rounds down
    summary.median_ci95 = Interval{.low = sorted[rank], .high = sorted[count - 1 - rank]};
  }
  return summary;
}

}  // namespace benchd
