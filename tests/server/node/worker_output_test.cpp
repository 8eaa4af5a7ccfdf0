#include <rapidcheck/gtest.h>

#include "common/model/worker_protocol.h"
#include "server/base/text.h"
#include "server/node/queue/artifacts.h"
#include "server/node/queue/results.h"
#include "server/node/workers/event_reader.h"
#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

using testing::HasSubstr;

std::string reader_error(const std::string& bytes) {
  return error_from(ErrorKind::internal,
                    [&] { EventReader([](const v1::WorkerEvent&) {}).feed(bytes); });
}

std::string accepted(const std::string& reported) {
  return as_text(accept_result(message<v1::Result>(reported)));
}

RC_GTEST_PROP(EventReaderTest, EventsDoNotDependOnHowTheBytesArrive,
              (const std::vector<std::uint8_t>& sizes)) {
  std::string_view bytes =
      "{\"started\":1}\r\n\n{\"from_the_future\":{}}\n{\"started\":2,\"x\":0}\n{";
  std::vector<std::uint32_t> started;
  EventReader reader([&](const v1::WorkerEvent& event) { started.push_back(event.started()); });
  for (const std::uint8_t size : sizes) {
    const std::string_view piece = bytes.substr(0, size % 16);
    reader.feed(piece);
    bytes.remove_prefix(piece.size());
  }
  reader.feed(bytes);
  RC_ASSERT(started == (std::vector<std::uint32_t>{1, 2}));
}

RC_GTEST_PROP(EventReaderTest, RubbishGivesAnErrorInValidText, (const std::string& bytes)) {
  const std::string error = reader_error("x" + bytes + "\n");
  RC_ASSERT(error == valid_utf8(error));
}

TEST(EventReaderTest, ALineIsRefusedAsSoonAsItIsTooLong) {
  const std::string longest(worker_protocol::max_line_bytes, ' ');
  EXPECT_NO_THROW(EventReader([](const v1::WorkerEvent&) {}).feed(longest + "\n" + longest));
  EXPECT_THAT(reader_error(longest + " "), HasSubstr("longer than 1.00 MiB"));
}

TEST(EventReaderTest, JsonOfTheWrongShapeIsRubbish) {
  for (const std::string line : {"[1]", "7", R"({"started":"soon"})", R"({"started":1)"}) {
    EXPECT_THAT(reader_error(line + "\n"), HasSubstr("not an event: '" + line));
  }
}

TEST(AcceptedTelemetryTest, ItIsFiniteAndBoundedAndHasNoRatesUnlessValid) {
  auto reported = message<v1::Result>(
      "status: RESULT_STATUS_INVALID "
      "telemetry { window_s: 2 power_w: nan temperature_c: 90 work_per_j: 5 }");
  for (int i = 0; i < 2000; ++i) {
    reported.mutable_telemetry()->add_throttle_reasons(std::string(100, 'x'));
    *reported.mutable_timeline()->add_points() =
        message<v1::TimelinePoint>("time_s: 1 rate: 3 clock_hz: inf temperature_c: 90");
  }
  v1::Result result = accept_result(reported);
  EXPECT_EQ(result.telemetry().throttle_reasons_size(), 16);
  EXPECT_LT(result.telemetry().throttle_reasons(0).size(), 100);
  result.mutable_telemetry()->clear_throttle_reasons();
  EXPECT_EQ(as_text(result.telemetry()), "window_s: 2 temperature_c: 90");
  ASSERT_EQ(result.timeline().points_size(), 1000);
  EXPECT_EQ(as_text(result.timeline().points(0)), "time_s: 1 temperature_c: 90");
}

TEST(BoundedLogTest, ItKeepsBothEndsAsValidText) {
  BoundedLog log(8);
  log.append("a\xFF");
  EXPECT_EQ(log.text(), "a\uFFFD");
  for (const std::string_view piece : {"cdefghijklmnop", "q", "rstuvwx", "yz"}) {
    log.append(piece);
  }
  EXPECT_EQ(log.text(), "a\uFFFDcd\n[18 bytes cut]\nwxyz");
}

TEST(AcceptResultTest, AWorkerCannotSayWhoseResultItIs) {
  EXPECT_EQ(
      accepted(R"(status: RESULT_STATUS_OK id: 'x' node: 'x' problem_key: 'x' submitted_by: 'x'
                        tags { key: 'x' value: 'x' } artifacts { sha256: 'x' } case_index: 9)"),
      R"(status: RESULT_STATUS_OK flags: "unvalidated")");
}

TEST(AcceptResultTest, NumbersThatAreNotFiniteAreDropped) {
  EXPECT_EQ(accepted(R"(status: RESULT_STATUS_OK timing { median_s: 1 ci95_high_s: inf }
                        metrics { key: 'a' value: inf } outputs { key: 'b' value: nan }
                        phases { setup_s: nan total_s: 2 } samples { seconds: [nan, 3] })"),
            "status: RESULT_STATUS_OK flags: \"unvalidated\" timing { median_s: 1 } phases { "
            "total_s: 2 } samples { "
            "seconds: 3 }");
}

TEST(AcceptResultTest, OnlyAValidResultHasRates) {
  for (const std::string verdict :
       {"", "status: RESULT_STATUS_FAILED", "status: RESULT_STATUS_INVALID",
        "status: RESULT_STATUS_OK validation { checks { passed: false } }",
        "status: RESULT_STATUS_OK validation { checks { passed: true error: nan } }"}) {
    const v1::Result result = accept_result(message<v1::Result>(
        verdict + " timing { median_s: 1 } metrics { key: 'a' value: 1 } samples { seconds: 1 }"));
    EXPECT_THAT(result.status(),
                testing::AnyOf(v1::RESULT_STATUS_FAILED, v1::RESULT_STATUS_INVALID));
    EXPECT_FALSE(result.has_timing() || result.has_samples() || !result.metrics().empty())
        << verdict;
    EXPECT_FALSE(result.error().empty()) << verdict;
  }
}

TEST(AcceptResultTest, SamplesAndTraceAreCapped) {
  auto reported = message<v1::Result>("status: RESULT_STATUS_OK");
  for (int i = 0; i < 1500; ++i) {
    reported.mutable_samples()->add_seconds(1);
    reported.mutable_trace()->add_points();
  }
  const v1::Result result = accept_result(reported);
  EXPECT_EQ(result.samples().seconds_size(), 1000);
  EXPECT_EQ(result.trace().points_size(), 1000);
}

TEST(ArtifactsTest, ChunksAreJoinedWithinTheLimitUnderPlainNames) {
  const TemporaryDirectory directory;
  const storage::FileStore store(directory.path());
  Artifacts artifacts(store, 4);
  const auto append = [&](const std::string& text) {
    artifacts.append(message<v1::ArtifactChunk>(text));
  };
  append("name: 'f' data: 'ab'");
  append("name: 'f' data: 'cd'");
  v1::Result result;
  artifacts.commit(result);
  EXPECT_EQ(file_content(directory / result.artifacts(0).sha256()), "abcd");

  error_from(ErrorKind::internal, [&] { append("name: '../f'"); });
  append("name: 'f' data: 'abcd'");
  error_from(ErrorKind::over_limit, [&] { append("name: 'g' data: 'e'"); });
}

}  // namespace
}  // namespace benchd::server
