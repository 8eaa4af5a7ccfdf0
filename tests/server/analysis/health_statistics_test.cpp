#include <gtest/gtest.h>

#include <utility>

#include "tests/server/analysis/histories.h"

namespace benchd::server {
namespace {

// A lone series with 2% noise, of so many runs at each speed in turn.
Shift shift_after(const std::vector<std::pair<int, double>>& stretches) {
  RunNoise noise(Tails::gaussian, 1);
  std::vector<double> runs;
  for (const auto& [count, speed] : stretches) {
    for (int i = 0; i < count; ++i) {
      runs.push_back(std::log(speed) + noise());
    }
  }
  const std::vector<Levels> all{runs};
  return follow_course(runs, NoisePool(all), 1).shift;
}

TEST(Steps, AStepIsSizedAndDated) {
  const Shift shift = shift_after({{20, 1}, {10, 0.85}});
  EXPECT_EQ(shift.certainty, Certainty::confirmed);
  EXPECT_NEAR(std::expm1(shift.change), -0.15, 0.02);
  EXPECT_EQ(shift.began, 20);
}

TEST(Steps, OneRunOnlyRaisesSuspicionAndLaterOnesDispelIt) {
  EXPECT_EQ(shift_after({{20, 1}, {1, 0.1}}).certainty, Certainty::suspected);
  EXPECT_EQ(shift_after({{20, 1}, {1, 0.1}, {3, 1}}).certainty, Certainty::none);
}

TEST(Steps, AGrossChangeNeedsTwoRunsAndAModestOneMore) {
  EXPECT_EQ(shift_after({{3, 1}, {2, 0.5}}).certainty, Certainty::confirmed);
  EXPECT_EQ(shift_after({{20, 1}, {2, 0.87}}).certainty, Certainty::suspected);
}

TEST(Steps, AChangeTooSmallToMatterIsIgnoredHoweverSure) {
  EXPECT_EQ(shift_after({{1000, 1}, {1000, 0.98}}).certainty, Certainty::none);
}

TEST(Steps, ASlowDownNeverBecomesNormal) {
  const Shift shift = shift_after({{10, 1}, {2000, 0.9}});
  EXPECT_EQ(shift.certainty, Certainty::confirmed);
  EXPECT_NEAR(static_cast<double>(shift.began), 10, 1);
}

TEST(Steps, SmallStepsAddUp) {
  const Shift shift = shift_after({{20, 1}, {20, 0.98}, {20, 0.96}, {20, 0.94}, {20, 0.92}});
  EXPECT_EQ(shift.certainty, Certainty::confirmed);
  EXPECT_LT(shift.change, -0.04);
}

TEST(Steps, ARecoveredSeriesIsAsBefore) {
  EXPECT_EQ(shift_after({{20, 1}, {20, 0.85}, {1, 1}}).certainty, Certainty::confirmed);
  for (const int runs : {3, 10, 100}) {
    EXPECT_EQ(shift_after({{20, 1}, {20, 0.85}, {runs, 1}}).certainty, Certainty::none) << runs;
  }
}

TEST(Steps, ARelapseIsDatedFromItsOwnStart) {
  const Shift shift = shift_after({{20, 1}, {20, 0.8}, {20, 1}, {6, 0.8}});
  EXPECT_EQ(shift.certainty, Certainty::confirmed);
  EXPECT_EQ(shift.began, 60);
}

TEST(Steps, LosingALastingGainIsSlowerButLosingABriefOneIsNot) {
  EXPECT_LT(shift_after({{20, 1}, {20, 1.2}, {10, 1}}).change, -0.15);
  EXPECT_EQ(shift_after({{20, 1}, {5, 1.2}, {10, 1}}).certainty, Certainty::none);
}

TEST(Peers, OfTwoDevicesOnlyTheSlowerIsNamed) {
  RunNoise noise(Tails::gaussian, 2);
  SyntheticFleet fleet(2, 1, 4, noise);
  for (double& run : fleet.series[1]) {
    run -= 0.4;
  }
  fleet.judge();
  EXPECT_EQ(fleet.standings[0].certainty, Certainty::none);
  EXPECT_TRUE(fleet.is_slow_outlier(1));
}

TEST(Peers, OneTaskAloneCanStandOut) {
  RunNoise noise(Tails::gaussian, 3);
  SyntheticFleet fleet(8, 10, 3, noise);
  for (double& run : fleet.series[4]) {
    run -= 0.7;
  }
  fleet.judge();
  for (std::size_t i = 0; i < fleet.series.size(); ++i) {
    EXPECT_EQ(fleet.is_slow_outlier(i), i == 4) << i;
  }
}

// `./dev bench check-synthetic` measures these rates on many more histories.
class SyntheticHistories : public testing::TestWithParam<Tails> {
 protected:
  RunNoise noise{GetParam(), 4};
};

TEST_P(SyntheticHistories, UnchangedOnesRaiseNoAlarm) {
  for (int check = 0; check < 10; ++check) {
    EXPECT_FALSE(raises_false_alarm(noise)) << check;
  }
}

TEST_P(SyntheticHistories, StepsOfATenthAreFoundWithinTenRuns) {
  EXPECT_GE((share_of_steps_found(noise, 10) + share_of_steps_found(noise, 10) +
             share_of_steps_found(noise, 10)) /
                3,
            0.95);
}

TEST_P(SyntheticHistories, OneSlowDeviceInEightIsFoundFromThreeRuns) {
  int found = 0;
  for (int check = 0; check < 100; ++check) {
    found += finds_slow_device(noise) ? 1 : 0;
  }
  EXPECT_GE(found, 95);
}

INSTANTIATE_TEST_SUITE_P(Noise, SyntheticHistories,
                         testing::Values(Tails::gaussian, Tails::student, Tails::slow_spikes));

}  // namespace
}  // namespace benchd::server
