#include "kernels/workers/command/reading.h"

#include <gmock/gmock.h>

#include <string>

#include "common/error.h"

namespace benchd::command {
namespace {

Reading reading_of(const std::string& rest, const RunOutput& output) {
  return read_output(read_definition("command = ['x']\n" + rest, "mine.toml"), output);
}

std::string failure_of(const std::string& rest, const RunOutput& output) {
  try {
    reading_of(rest, output);
  } catch (const Error& error) {
    return error.what();
  }
  return "it was read";
}

std::string rate_metric_with(const std::string& more = "") {
  return "[[metric]]\nname = 'rate'\nunit = 'B/s'\npattern = '^rate: (.*)$'\n" + more + "\n";
}

TEST(CommandOutput, ANumberIsReadAsProgramsPrintIt) {
  for (const char* printed : {"rate: 0.015", "\xff\r\nrate: +1.5E-2\r\n", "rate:   1.5D-02 \n"}) {
    const Reading reading = reading_of(rate_metric_with("scale = 1e3"), {printed, "", 2});
    EXPECT_DOUBLE_EQ(reading.metrics.at("rate"), 15) << printed;
    EXPECT_THAT(reading.samples_s, testing::ElementsAre(2));
  }
}

TEST(CommandOutput, WhatIsMeantForATerminalIsReadAsItShows) {
  for (const char* printed :
       {"rate: 1,234,567.5", "\33[1mrate:\33(B\33[m \33[1;32m1234567.5\33[0m\r\n",
        "10%\r100%\r\33[Krate: 1234567.5\n", "rate: 3\rrate: 1234567.5\n",
        "rate: 1234567.5\rdone\n", "\33]0;title\7rate: 0.12345675+007"}) {
    EXPECT_EQ(reading_of(rate_metric_with(), {printed}).metrics.at("rate"), 1234567.5) << printed;
  }
}

TEST(CommandOutput, APatternThatTakesPartOfANumberIsRefused) {
  const auto metric = [](const std::string& pattern) {
    return "metric = [{ name = 'rate', unit = 'B/s', pattern = '" + pattern + "' }]";
  };
  EXPECT_THAT(failure_of(metric("rate ([0-9.]+)"), {"rate 1,234.5, ok"}),
              testing::HasSubstr("only '1' of '1,234.5'"));
  EXPECT_THAT(failure_of(metric("([0-9.]+) B/s"), {"1,234.5 B/s"}),
              testing::HasSubstr("only '234.5' of '1,234.5'"));
  EXPECT_THAT(failure_of(metric("rate ([0-9.]+).*B/s"), {"rate 12,5 B/s"}),
              testing::HasSubstr("only '12' of '12,5'"));
  EXPECT_EQ(reading_of(metric("^1,([0-9.]+)"), {"1,234.5"}).metrics.at("rate"), 234.5);
}

TEST(CommandOutput, WorkIsANumberOrIsReadLikeAMetric) {
  const std::string work = "[work]\nbytes = 8e6\noperations = ";
  const std::string summed = work + "{ pattern = 'ops (\\S+)', pick = 'sum', scale = 10 }";
  EXPECT_THAT(reading_of(summed, {"ops 2\nops 3", "", 1}).amounts,
              testing::ElementsAre(testing::Pair("bytes", 8e6), testing::Pair("operations", 50)));
  for (const auto& [text, cause] :
       {std::pair(summed, "cannot read work.operations"),
        {work + "{ pattern = '(0)' }", "work.operations came out as 0"},
        {work + "-1", "line 4: work.operations must be a number above 0"},
        {work + "{ times = ['n'] }", "unknown numeric parameter 'n'"},
        {work + "1\nprecision = 'double'", "unknown precision"},
        {"[work]\nbytes = 1", "needs both"}}) {
    EXPECT_THAT(failure_of(text, {"0", "", 1}), testing::HasSubstr(cause));
  }
}

TEST(CommandOutput, WhatIsAbsentOrDoubtfulIsNeverGuessed) {
  for (const auto& [printed, cause] : {std::pair("no rate: 5", "nothing in the output matches"),
                                       {"rate: 1,5", "'1,5' is not a finite number"},
                                       {"rate: 1,234", "'1,234' is ambiguous"},
                                       {"rate: 12,34,567", "is not a finite number"},
                                       {"rate: nan", "'nan' is not a finite number"},
                                       {"rate: ", "'' is not a finite number"},
                                       {"rate: 0", "rate came out as 0"},
                                       {"rate: 1\nrate: 2", "matches 2 times"}}) {
    EXPECT_THAT(failure_of(rate_metric_with(), {printed}), testing::HasSubstr(cause));
  }
}

TEST(CommandOutput, SeveralMatchesAreReducedAsAsked) {
  for (const auto& [pick, value] :
       {std::pair("first", 2), {"last", 3}, {"min", 1}, {"max", 10}, {"mean", 4}, {"sum", 16}}) {
    EXPECT_EQ(reading_of(rate_metric_with(fmt::format("pick = '{}'", pick)),
                         {"rate: 2\nrate: 10\nrate: 1\nrate: 3\n"})
                  .metrics.at("rate"),
              value);
  }
}

TEST(CommandOutput, EveryMatchOfACheckMustBeWithinItsTolerance) {
  const std::string checks = R"(check = [
      { name = "verdict", pattern = '^PASSED$' },
      { name = "pi", pattern = 'pi=(\S+)', expected = 3.14, tolerance = 0.01 }])";
  const Reading right = reading_of(checks, {"PASSED\npi=3.14 pi=3.15", "", 1});
  EXPECT_EQ(right.wrong, "");
  EXPECT_NEAR(right.checks.at(1).error(), 0.01 / 3.14, 1e-12);
  for (const auto& [printed, cause] : {std::pair("NOT PASSED\npi=3.14", "verdict: nothing"),
                                       {"PASSED\npi=3.14 pi=3", "pi: 3 is not 3.14"},
                                       {"PASSED\npi=nan", "pi: 'nan' is not"},
                                       {"PASSED", "pi: nothing"}}) {
    const Reading wrong = reading_of(checks, {printed, "", 1});
    EXPECT_THAT(wrong.wrong, testing::HasSubstr(cause));
    EXPECT_TRUE(wrong.metrics.empty());
  }
}

TEST(CommandOutput, GoogleBenchmarksRepetitionsAreTheSamples) {
  const std::string format = "format = 'google-benchmark'\n";
  const RunOutput output{.google_benchmark_json = R"({"benchmarks": [
      {"name": "a", "iterations": 8, "real_time": 2, "cpu_time": 1, "time_unit": "ms", "hits": 5},
      {"name": "a", "iterations": 8, "real_time": 4, "cpu_time": 1, "time_unit": "ms", "hits": 7}]})"};
  const Reading usual = reading_of(format, output);
  EXPECT_THAT(usual.samples_s, testing::ElementsAre(0.002, 0.004));
  EXPECT_EQ(usual.batch_size, 8U);
  EXPECT_FALSE(usual.metrics.contains("bytes_per_s"));
  EXPECT_EQ(
      reading_of(format + "metric = [{ name = 'h', unit = 'hits/s', field = 'hits' }]", output)
          .metrics.at("h"),
      6);
  EXPECT_THAT(failure_of(format, {.google_benchmark_json = R"({"benchmarks": [
      {"name": "a", "error_occurred": true, "error_message": "no disk"}]})"}),
              testing::HasSubstr("reported an error: no disk"));
  EXPECT_THAT(failure_of(format, {}), testing::HasSubstr("ran no benchmark"));
}

TEST(CommandOutput, OneWrongRepetitionFailsACheck) {
  const auto wrong_with = [](const char* middle) {
    const auto entry = [](const char* value) {
      return fmt::format(
          R"({{"name": "a", "real_time": 2, "cpu_time": 1, "time_unit": "s", "bad": {}}})", value);
    };
    return reading_of("format = 'google-benchmark'\ncheck = [{ name = 'c', field = 'bad' }]",
                      {.google_benchmark_json = fmt::format(R"({{"benchmarks": [{0}, {1}, {0}]}})",
                                                            entry("0"), entry(middle))})
        .wrong;
  };
  EXPECT_EQ(wrong_with("0"), "");
  EXPECT_THAT(wrong_with("999"), testing::HasSubstr("999 is not 0"));
  EXPECT_THAT(wrong_with("NaN"), testing::HasSubstr("no finite 'bad'"));
}

}  // namespace
}  // namespace benchd::command
