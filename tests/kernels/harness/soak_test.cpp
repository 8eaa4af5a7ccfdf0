#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <new>
#include <thread>

#include "common/error.h"
#include "kernels/harness/measure/circumstances.h"
#include "kernels/harness/measure/timeline.h"
#include "kernels/harness/protocol/verbs.h"
#include "tests/kernels/fake_device.h"

namespace benchd::harness {
namespace {

// It uses energy only while something is launched.
class Meter final : public sensors::Sensors {
 public:
  explicit Meter(const std::atomic<int>& launches) : launches_(launches) {}

  sensors::Gauges gauges() override { return {.temperature_c = 70, .power_w = 1}; }
  sensors::Counters counters() override { return {.energy_j = 2.0 * launches_}; }
  [[nodiscard]] double shortest_energy_window_s() const override { return 0; }

 private:
  const std::atomic<int>& launches_;
};

class SoakTest : public testing::Test {
 protected:
  // A launch takes a quarter of a second while it is measured, and half a second in the soak.
  v1::Result run_case(Parameters::Values values, const Tolerances& tolerances = {}) {
    values.insert({{"target-error", "0.01"}, {"max-time", "0.01"}});
    CaseRun run({.params = Parameters(values)}, device, inputs,
                [this](const v1::WorkerEvent& event) { events.push_back(event); },
                {.circumstances = &circumstances, .headline = "items_per_s"});
    const auto launch = [this] {
      device.now_s += is_soaking ? 0.5 : 0.25;
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      std::ranges::fill(output, 3.0F);
      ++launches;
      if (is_soaking) {
        spoil(soaked++);
      }
    };
    v1::Result result;
    try {
      run.measure(launch, {.buffers = {{.name = "y",
                                        .region = {output.data(), output.size() * sizeof(float)},
                                        .format = real_format(false)}}});
      run.check("sum", error, 1);
      run.rate("items_per_s", 100);
      is_soaking = true;
      run.soak(tolerances);
      run.metric("latency_s", run.median_s());
      result = run.finish();
    } catch (const std::exception& thrown) {
      result = run.so_far();
      record_failure(thrown, result);
    }
    circumstances.report(run.watched_work_per_s(), result);
    return result;
  }

  std::function<void(int launch)> spoil = [](int) {};
  double error = 0;
  // Not a whole number of pieces.
  std::vector<float> output = std::vector<float>(103);
  bool is_soaking = false;
  int soaked = 0;
  std::atomic<int> launches = 0;
  test::FakeDevice device;
  InputFiles inputs;
  Circumstances circumstances{std::make_unique<Meter>(launches)};
  std::vector<v1::WorkerEvent> events;
};

TEST_F(SoakTest, AnOrdinaryCaseHasNoTimeline) {
  const v1::Result result = run_case({});
  EXPECT_EQ(soaked, 0);
  EXPECT_EQ(result.telemetry().temperature_c(), 70);
  EXPECT_FALSE(result.has_timeline());
  EXPECT_FALSE(result.validation().has_launches());
}

TEST_F(SoakTest, SensorsCanBeTurnedOffForACase) {
  EXPECT_FALSE(run_case({{"sensors", "off"}}).has_telemetry());
}

TEST_F(SoakTest, EnergyLengthensTheWindowButAddsNoSamples) {
  const v1::Result result = run_case({{"energy", "true"}});
  EXPECT_GE(result.telemetry().window_s(), 3);
  EXPECT_LE(result.timing().sample_count(), 10);
}

TEST_F(SoakTest, AStallInOneLaunchOfFourLowersTheRate) {
  spoil = [this](int launch) { device.now_s += launch % 4 == 0 ? 4 : 0; };
  const v1::Result result = run_case({{"duration", "2"}});
  EXPECT_LT(result.metrics().at("items_per_s"), 100);
}

TEST_F(SoakTest, TheResultIsOfTheSoakAlone) {
  const v1::Result result = run_case({{"duration", "0.5"}});
  ASSERT_EQ(result.status(), v1::RESULT_STATUS_OK) << result.error();
  EXPECT_EQ(result.validation().launches().checked(), soaked);
  EXPECT_EQ(result.validation().launches().wrong(), 0);
  EXPECT_DOUBLE_EQ(result.metrics().at("items_per_s"), 200);
  EXPECT_DOUBLE_EQ(result.metrics().at("latency_s"), 0.5);

  const v1::Telemetry& telemetry = result.telemetry();
  EXPECT_GE(telemetry.window_s(), 0.5);
  EXPECT_DOUBLE_EQ(telemetry.energy_j(), 2 * soaked);
  EXPECT_DOUBLE_EQ(telemetry.power_w(), 2 * soaked / telemetry.window_s());
  EXPECT_GE(telemetry.work_per_j(), 50);

  ASSERT_GE(result.timeline().points_size(), 1);
  EXPECT_DOUBLE_EQ(result.timeline().points().rbegin()->rate(), 200);
  EXPECT_EQ(std::ranges::count_if(events, &v1::WorkerEvent::has_timeline_point),
            std::ranges::count_if(events, &v1::WorkerEvent::has_validation_so_far));
}

TEST_F(SoakTest, EachWrongLaunchIsCountedAndTheFirstIsToldAtOnce) {
  spoil = [&](int launch) {
    if (launch == 1 || launch == 3) {
      output[102] = std::nextafter(3.0F, 4.0F);
    }
  };
  const v1::Result result = run_case({{"duration", "0.5"}});
  EXPECT_EQ(result.status(), v1::RESULT_STATUS_INVALID);
  EXPECT_THAT(result.error(), testing::ContainsRegex("2 of [0-9]+ launches wrong.* at y.102.$"));
  EXPECT_TRUE(result.metrics().empty());
  EXPECT_FALSE(result.timeline().points(0).has_rate());
  const v1::Validation& validation = result.validation();
  EXPECT_EQ(validation.launches().checked(), soaked);
  EXPECT_EQ(validation.launches().first_wrong_launch(), 1);
  EXPECT_EQ(validation.wrong_value_count(), 2);
  ASSERT_EQ(validation.wrong_values_size(), 1);
  EXPECT_EQ(validation.wrong_values(0).count(), 2);
  EXPECT_EQ(validation.wrong_values(0).address(), reinterpret_cast<std::uintptr_t>(&output[102]));
  EXPECT_EQ(validation.wrong_values(0).found_bits(), std::bit_cast<std::uint32_t>(3.0F) + 1);

  const auto told = std::ranges::find_if(events, [](const v1::WorkerEvent& event) {
    return event.validation_so_far().launches().wrong() > 0;
  });
  ASSERT_NE(told, events.end());
  EXPECT_EQ(told->validation_so_far().launches().checked(), 2);
}

TEST_F(SoakTest, AToleranceIsForItsOwnElementsAndNeverForANan) {
  spoil = [&](int launch) {
    output[99] += 0.2F;
    output[100] = launch == 2 ? std::nanf("") : 3.002F;
    output[101] += launch == 1 ? 0.2F : 0;
  };
  const v1::Result result = run_case(
      {{"duration", "0.5"}}, {{"y", {.relative = 0.001, .absolute = {0.25, 0}, .span = 100}}});
  EXPECT_EQ(result.validation().launches().wrong(), 2);
}

TEST_F(SoakTest, AnInvalidCaseIsNotSoaked) {
  error = 2;
  EXPECT_EQ(run_case({{"duration", "3600"}}).status(), v1::RESULT_STATUS_INVALID);
  EXPECT_EQ(soaked, 0);
}

TEST_F(SoakTest, OneThatFailsKeepsItsTimelineAndItsCounts) {
  spoil = [&](int /*launch*/) {
    if (std::ranges::any_of(events, &v1::WorkerEvent::has_timeline_point)) {
      fail(ErrorKind::internal, "out of memory, or so it says");
    }
  };
  const v1::Result result = run_case({{"duration", "10"}});
  EXPECT_EQ(result.failure_cause(), v1::FAILURE_CAUSE_DEVICE);
  EXPECT_EQ(result.timeline().points_size(), 1);
  EXPECT_GT(result.validation().launches().checked(), 0);
}

TEST(FailureCause, GoesByTheTypeOfTheError) {
  const auto cause_of = [](const std::exception& error) {
    v1::Result result;
    record_failure(error, result);
    return result.failure_cause();
  };
  EXPECT_EQ(cause_of(std::bad_alloc()), v1::FAILURE_CAUSE_OUT_OF_MEMORY);
  EXPECT_EQ(cause_of(Error(ErrorKind::over_limit, "")), v1::FAILURE_CAUSE_OUT_OF_MEMORY);
  EXPECT_EQ(cause_of(Error(ErrorKind::invalid_input, "")), v1::FAILURE_CAUSE_INPUT);
  EXPECT_EQ(cause_of(Error(ErrorKind::unsupported, "")), v1::FAILURE_CAUSE_HOST);
  EXPECT_EQ(cause_of(std::runtime_error("bad_alloc")), v1::FAILURE_CAUSE_DEVICE);
}

TEST(TimelineTest, ADayFitsInAThousandPointsAndKeepsItsHottestSecond) {
  constexpr int day_s = 86400;
  Timeline timeline(day_s);
  for (int second = 1; second <= day_s + 5; ++second) {
    timeline.add({.time_s = static_cast<double>(second),
                  .launch_s = 2,
                  .gauges = {.temperature_c = second == day_s / 2 + 7 ? 95 : 60}});
  }
  const std::vector<Moment> moments = timeline.moments();
  ASSERT_EQ(moments.size(), 1000);
  EXPECT_EQ(moments[499].gauges.temperature_c, 60);
  EXPECT_EQ(moments[500].gauges.temperature_c, 95);
  EXPECT_EQ(moments.back().time_s, day_s + 5);
  EXPECT_EQ(moments.back().launch_s, 2);
}

}  // namespace
}  // namespace benchd::harness
