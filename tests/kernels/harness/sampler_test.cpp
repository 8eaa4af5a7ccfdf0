#include "kernels/harness/measure/sampler.h"

#include <gmock/gmock.h>

#include "tests/kernels/fake_device.h"

namespace benchd::harness {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;

class SamplerTest : public testing::Test {
 protected:
  Sampler sampler(double max_time_s, CacheMode cache = CacheMode::warm) {
    return {device, {0.01, max_time_s}, cache, [](auto, double) {}, [&] { return device.now_s; }};
  }

  // Takes each of the durations in turn.
  Launch taking(const std::vector<double>& durations_s) {
    return [this, durations_s] { device.now_s += durations_s[launches++ % durations_s.size()]; };
  }

  // Records the state that each observation sees.
  Steps stepping(std::uint64_t count, const std::vector<double>& durations_s) {
    return {.count = count,
            .reset = [this] { state = 0; },
            .step =
                [this, launch = taking(durations_s)] {
                  launch();
                  ++state;
                },
            .observe =
                [this](std::uint64_t step) {
                  EXPECT_EQ(step, state);
                  observed.push_back(state);
                }};
  }

  test::FakeDevice device;
  std::size_t launches = 0;
  std::uint64_t state = 0;
  std::vector<std::uint64_t> observed;
};

TEST_F(SamplerTest, ASteadyKernelStopsAtTenSamples) {
  const Measurement measurement = sampler(10).measure(taking({0.01}));
  EXPECT_EQ(measurement.samples_s.size(), 10);
  EXPECT_EQ(measurement.batch_size, 1);
  EXPECT_THAT(measurement.flags, IsEmpty());
}

TEST_F(SamplerTest, TheSlowFirstLaunchIsNoSample) {
  const Measurement measurement =
      sampler(10).measure([&] { device.now_s += launches++ == 0 ? 0.5 : 0.01; });
  EXPECT_THAT(measurement.samples_s, Each(DoubleNear(0.01, 1e-9)));
}

TEST_F(SamplerTest, ShortWarmKernelsAreBatched) {
  const Measurement measurement = sampler(10).measure(taking({5e-6}));
  EXPECT_EQ(measurement.batch_size, 256);
  EXPECT_THAT(measurement.samples_s, Each(DoubleNear(5e-6, 1e-12)));
  EXPECT_EQ(device.evictions, 0);
}

TEST_F(SamplerTest, EachColdLaunchFollowsAnEviction) {
  const Measurement measurement = sampler(10, CacheMode::cold).measure(taking({1e-4}));
  EXPECT_EQ(measurement.batch_size, 1);
  EXPECT_EQ(device.evictions, launches);
}

TEST_F(SamplerTest, ANoisyKernelSpendsItsBudgetAndIsFlagged) {
  const Measurement measurement = sampler(3).measure(taking({0.01, 0.02}));
  EXPECT_NEAR(static_cast<double>(measurement.samples_s.size()), 200, 1);
  EXPECT_THAT(measurement.flags, ElementsAre("noisy"));
}

TEST_F(SamplerTest, NoCaseTakesMoreThanAThousandSamples) {
  EXPECT_EQ(sampler(1e6).measure(taking({0.01, 0.02})).samples_s.size(), 1000);
}

TEST_F(SamplerTest, AKernelSlowerThanItsBudgetRunsOnce) {
  const Measurement measurement = sampler(5).measure(taking({60}));
  EXPECT_EQ(launches, 1);
  EXPECT_THAT(measurement.samples_s, ElementsAre(60));
  EXPECT_THAT(measurement.flags, ElementsAre("noisy", "few_samples"));
}

TEST_F(SamplerTest, ADeviceClockThatDisagreesWithTheHostIsFlagged) {
  for (const double rate : {0.1, 1.5}) {
    device.clock_rate = rate;
    EXPECT_THAT(sampler(10).measure(taking({0.01})).flags, Contains("timer_mismatch")) << rate;
  }
}

TEST_F(SamplerTest, TheBudgetNeverCutsTheSteps) {
  const Measurement measurement = sampler(0).measure(stepping(25, {1}));
  EXPECT_THAT(observed, ElementsAre(0, 3, 6, 9, 12, 15, 18, 21, 24, 25));
  EXPECT_EQ(measurement.samples_s.size(), 25);
  EXPECT_EQ(measurement.run_s, 25);
}

TEST_F(SamplerTest, FewStepsAreRepeatedForMoreSamplesButObservedOnce) {
  const Measurement measurement = sampler(10).measure(stepping(2, {0.01}));
  EXPECT_THAT(observed, ElementsAre(0, 1, 2));
  EXPECT_EQ(measurement.samples_s.size(), 10);
  EXPECT_LE(state, 2);
}

TEST_F(SamplerTest, StepsTooShortToTimeBetweenObservationsAreSampledInWholeBatches) {
  const Measurement measurement = sampler(10).measure(stepping(200, {1e-5}));
  EXPECT_EQ(observed.size(), 11);
  EXPECT_NEAR(measurement.run_s.value_or(0), 200e-5, 1e-12);
  EXPECT_EQ(measurement.batch_size, 128);
  EXPECT_EQ(measurement.samples_s.size(), 10);
  EXPECT_EQ(sampler(10).measure(stepping(20, {1e-5})).batch_size, 20);
}

TEST_F(SamplerTest, AWorkloadMayTakeABatchOfStepsAtOnce) {
  Steps steps = stepping(200, {1});
  steps.batch = [this](std::uint64_t count) {
    state += count;
    device.now_s += 1e-5 * static_cast<double>(count);
  };
  const Measurement measurement = sampler(10).measure(steps);
  EXPECT_EQ(launches, 0);
  EXPECT_EQ(observed.back(), 200);
  EXPECT_THAT(measurement.samples_s, Each(DoubleNear(1e-5, 1e-12)));
}

TEST_F(SamplerTest, ZeroStepsStillGiveATiming) {
  const Measurement measurement = sampler(10).measure(stepping(0, {0.01}));
  EXPECT_THAT(observed, ElementsAre(0));
  EXPECT_EQ(measurement.samples_s.size(), 10);
  EXPECT_FALSE(measurement.run_s);
}

TEST_F(SamplerTest, EveryStepOfALongRunIsTimedWithinAThousandSamples) {
  const Measurement measurement = sampler(0).measure(stepping(123457, {0.01}));
  EXPECT_EQ(observed.back(), 123457);
  EXPECT_LE(measurement.samples_s.size(), 1000);
  EXPECT_NEAR(measurement.run_s.value_or(0), 1234.57, 1e-5);
}

TEST(StoppingRule, FiveEqualSamplesHaveNoIntervalButSixDo) {
  const StoppingRule rule(0.01, 10);
  EXPECT_FALSE(rule.is_precise(std::vector(5, 1.0)));
  EXPECT_TRUE(rule.is_precise(std::vector(6, 1.0)));
}

TEST(StoppingRule, AnOutlierStaysInTheSamplesWithoutSpoilingTheMedian) {
  std::vector samples(12, 1.0);
  samples[3] = 50;
  EXPECT_TRUE(StoppingRule(0.01, 10).should_stop(samples, 1));
}

}  // namespace
}  // namespace benchd::harness
