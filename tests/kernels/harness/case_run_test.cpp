#include "kernels/harness/measure/case_run.h"

#include <gmock/gmock.h>

#include <cmath>

#include "benchd/v1/worker.pb.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/model/worker_protocol.h"
#include "kernels/harness/base/random.h"
#include "kernels/harness/measure/validation.h"
#include "tests/kernels/fake_device.h"

namespace benchd::harness {
namespace {

class CaseRunTest : public testing::Test {
 protected:
  void measure() {
    run.measure([&] { device.now_s += 0.25; }, {});
    run.rate("items_per_s", 100);
  }

  test::FakeDevice device;
  InputFiles inputs;
  std::vector<v1::WorkerEvent> events;
  CaseRun run{{.params = Parameters({{"target-error", "0.01"}, {"max-time", "100"}})},
              device,
              inputs,
              [this](const v1::WorkerEvent& event) { events.push_back(event); }};
};

TEST_F(CaseRunTest, ARateIsTheWorkOverTheMedianTime) {
  measure();
  run.check("sum", 0, 1e-6);
  const v1::Result result = run.finish();
  EXPECT_EQ(result.status(), v1::RESULT_STATUS_OK);
  EXPECT_EQ(result.timing().median_s(), 0.25);
  EXPECT_EQ(result.metrics().at("items_per_s"), 400);
}

TEST_F(CaseRunTest, EverySampleIsStreamedOnce) {
  measure();
  int streamed = 0;
  for (const v1::WorkerEvent& event : events) {
    streamed += event.samples().seconds_size();
  }
  EXPECT_EQ(streamed, 10);
}

TEST_F(CaseRunTest, AFailedCheckLeavesNoTimingAndNoRates) {
  measure();
  run.metric("items_per_byte", 2);
  run.check("sum", std::nan(""), 1e-6);
  const v1::Result result = run.finish();
  EXPECT_EQ(result.status(), v1::RESULT_STATUS_INVALID);
  EXPECT_EQ(result.error(), "validation failed: sum is not finite");
  EXPECT_FALSE(result.validation().checks(0).has_error());
  EXPECT_FALSE(result.has_timing());
  EXPECT_TRUE(result.metrics().empty());
}

TEST_F(CaseRunTest, ACaseWithoutACheckIsNoResult) {
  measure();
  EXPECT_THROW(run.finish(), Error);
}

TEST_F(CaseRunTest, ALargeArtifactTravelsInLinesThatFit) {
  const std::string content(3 * worker_protocol::max_line_bytes + 5, '\xff');
  run.save("big", content);
  std::string joined;
  for (const v1::WorkerEvent& event : events) {
    EXPECT_LE(to_json_line(event).size(), worker_protocol::max_line_bytes);
    joined += event.artifact().data();
  }
  EXPECT_TRUE(joined == content);
}

TEST(WorstError, ANanIsNotForgotten) {
  WorstError error;
  error.add(std::nan(""), 1);
  error.add(0.5, 1);
  EXPECT_TRUE(std::isnan(error.value()));
}

TEST(SampleIndices, AreAllOfAFewAndIncludeBothEndsOfMany) {
  EXPECT_THAT(sample_indices(3, 10), testing::ElementsAre(0, 1, 2));
  const std::vector<std::size_t> indices = sample_indices(1000, 10);
  EXPECT_EQ(indices.size(), 10);
  EXPECT_EQ(indices.front(), 0);
  EXPECT_EQ(indices.back(), 999);
  EXPECT_NE(indices, sample_indices(1000, 10));
}

}  // namespace
}  // namespace benchd::harness
