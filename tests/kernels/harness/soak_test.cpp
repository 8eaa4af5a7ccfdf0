#include <gmock/gmock.h>

#include <thread>

#include "kernels/harness/declarations.h"
#include "kernels/harness/timeline.h"
#include "kernels/harness/watched_case.h"
#include "tests/kernels/fake_device.h"

namespace benchd::harness {
namespace {

class Thermometer final : public sensors::Sensors {
 public:
  sensors::Gauges gauges() override { return {.temperature_c = 70}; }
};

class SoakTest : public testing::Test {
 protected:
  // Each round launches at the speed that `launch_s` gives it, and is as wrong as `error` says.
  v1::Result run_case(Parameters::Values values) {
    values.insert({{"target-error", "0.01"}, {"max-time", "0.01"}});
    *workload.add_metrics() = rate_metric("items_per_s", "items/s", "");
    *workload.add_metrics() = rate_metric("latency_s", "s", "");
    *workload.add_metrics() = rate_metric("items_per_byte", "items/B", "");
    return run_watched(
        {.workload = workload,
         .params = Parameters(values),
         .attempt = [this](const Parameters& params,
                           const EventSink& sink) { return run_round(params, sink); },
         .circumstances = circumstances,
         .emit = [this](const v1::WorkerEvent& event) { events.push_back(event); }});
  }

  v1::Result run_round(const Parameters& params, const EventSink& sink) {
    CaseRun run({.params = params}, device, inputs, sink);
    run.measure([&] {
      device.now_s += launch_s(rounds);
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    });
    run.check("sum", error(rounds++), 1);
    run.rate("items_per_s", 100);
    run.metric("latency_s", run.median_s());
    run.metric("items_per_byte", 3);
    run.save("output", "bytes");
    return run.finish();
  }

  std::function<double(int)> launch_s = [](int) { return 0.25; };
  std::function<double(int)> error = [](int) { return 0.0; };
  int rounds = 0;
  test::FakeDevice device;
  InputFiles inputs;
  v1::Workload workload;
  Circumstances circumstances{std::make_unique<Thermometer>()};
  std::vector<v1::WorkerEvent> events;
};

TEST_F(SoakTest, AnOrdinaryCaseRunsOnceAndHasNoTimeline) {
  const v1::Result result = run_case({});
  EXPECT_EQ(rounds, 1);
  EXPECT_EQ(result.telemetry().temperature_c(), 70);
  EXPECT_FALSE(result.has_timeline());
}

TEST_F(SoakTest, SensorsCanBeTurnedOffForACase) {
  EXPECT_FALSE(run_case({{"sensors", "off"}}).has_telemetry());
}

TEST_F(SoakTest, EnergyLengthensTheWindowButAddsNoSamples) {
  const v1::Result result = run_case({{"energy", "true"}});
  EXPECT_GE(result.telemetry().window_s(), 3);
  EXPECT_LE(result.timing().sample_count(), 10);
}

TEST_F(SoakTest, TheResultIsOfTheWholeSoakAndHasItsWorstError) {
  launch_s = [](int round) { return round == 0 ? 0.25 : 0.5; };
  error = [](int round) { return round == 1 ? 0.75 : 0.25; };
  const v1::Result result = run_case({{"duration", "1.5"}});
  ASSERT_EQ(result.status(), v1::RESULT_STATUS_OK);
  EXPECT_GE(result.telemetry().window_s(), 1.5);
  EXPECT_EQ(result.details().at("soak_rounds"), std::to_string(rounds));
  EXPECT_EQ(result.validation().checks(0).error(), 0.75);
  EXPECT_DOUBLE_EQ(result.timing().median_s(), 0.5);
  EXPECT_DOUBLE_EQ(result.metrics().at("items_per_s"), 200);
  EXPECT_DOUBLE_EQ(result.metrics().at("latency_s"), 0.5);
  EXPECT_EQ(result.metrics().at("items_per_byte"), 3);

  ASSERT_GE(result.timeline().points_size(), 2);
  const v1::TimelinePoint& last = *result.timeline().points().rbegin();
  EXPECT_DOUBLE_EQ(last.rate(), 200);
  EXPECT_EQ(last.temperature_c(), 70);
  EXPECT_GE(std::ranges::count_if(events, &v1::WorkerEvent::has_timeline_point), 2);
  EXPECT_EQ(std::ranges::count_if(events, &v1::WorkerEvent::has_artifact), 1);
}

TEST_F(SoakTest, AWrongRoundEndsItAsInvalid) {
  error = [](int round) { return round == 1 ? 2.0 : 0.0; };
  const v1::Result result = run_case({{"duration", "3600"}});
  EXPECT_EQ(result.status(), v1::RESULT_STATUS_INVALID);
  EXPECT_THAT(result.error(), testing::ContainsRegex("^after .*s: validation failed"));
  EXPECT_TRUE(result.metrics().empty());
  ASSERT_GT(result.timeline().points_size(), 0);
  EXPECT_FALSE(result.timeline().points(0).has_rate());
  EXPECT_EQ(result.telemetry().temperature_c(), 70);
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
