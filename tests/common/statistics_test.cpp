#include "common/model/statistics.h"

#include <gmock/gmock.h>

#include <numbers>
#include <numeric>
#include <random>

namespace benchd {
namespace {

std::pair<double, double> interval_of_one_to(std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.rbegin(), values.rend(), 1);
  const Interval interval = summarise(values).median_ci95.value_or(Interval{});
  return {interval.low, interval.high};
}

TEST(Statistics, TheMedianOfAnEvenCountLiesBetweenTheMiddleTwo) {
  EXPECT_EQ(summarise(std::vector<double>{9, 1, 2, 4}).median, 3);
  EXPECT_EQ(summarise(std::vector<double>{9, 1, 2}).median, 2);
  EXPECT_EQ(summarise(std::vector<double>{9, 1, 2}).minimum, 1);
}

TEST(Statistics, FiveValuesGiveNoInterval) {
  EXPECT_FALSE(summarise(std::vector<double>{1, 2, 3, 4, 5}).median_ci95.has_value());
}

TEST(Statistics, TheIntervalHasTheRanksOfTheSignTest) {
  EXPECT_THAT(interval_of_one_to(6), testing::Pair(1, 6));
  EXPECT_THAT(interval_of_one_to(10), testing::Pair(2, 9));
  EXPECT_THAT(interval_of_one_to(20), testing::Pair(6, 15));
  EXPECT_THAT(interval_of_one_to(100), testing::Pair(40, 61));
}

TEST(Statistics, TheIntervalHoldsTheMedianOfASkewedDistribution) {
  std::mt19937 random(1);
  std::exponential_distribution<double> times(std::numbers::ln2);  // its median is 1
  int held = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> values(15);
    std::ranges::generate(values, [&] { return times(random); });
    const Interval interval = summarise(values).median_ci95.value_or(Interval{});
    held += static_cast<int>(interval.low <= 1 && 1 <= interval.high);
  }
  EXPECT_GE(held, 1900);
}

}  // namespace
}  // namespace benchd
