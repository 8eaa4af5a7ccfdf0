#include <gmock/gmock.h>

#include <sstream>

#include "client/output/printer.h"
#include "common/error.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Reports : public testing::Test {
 protected:
  Reports() {
    parse_json(R"({"name": "w", "baseline_variant": "plain",
      "metrics": [{"name": "flops_per_s", "unit": "FLOP/s"}],
      "parameters": [{"name": "n", "role": "PARAMETER_ROLE_PROBLEM"},
                     {"name": "threads", "role": "PARAMETER_ROLE_EXECUTION"},
                     {"name": "max-time", "role": "PARAMETER_ROLE_MEASUREMENT"}]})",
               workload);
  }

  v1::Result& add(const std::string& device, const std::string& variant, double seconds,
                  const std::string& n = "8", const std::string& threads = "1") {
    v1::Result& result = report.results.emplace_back();
    result.set_workload("w");
    result.set_node("lab1");
    result.mutable_device()->set_id("id-" + device);
    result.mutable_device()->set_name(device);
    result.mutable_device()->set_model("Model");
    result.set_backend("b");
    result.set_variant(variant);
    result.set_problem_key(n);
    result.mutable_params()->insert({{"n", n}, {"threads", threads}, {"max-time", "3"}});
    result.set_status(v1::RESULT_STATUS_OK);
    result.mutable_validation()->add_checks()->set_passed(true);
    result.mutable_timing()->set_median_s(seconds);
    (*result.mutable_metrics())["flops_per_s"] = 1e9 / seconds;
    return result;
  }

  std::vector<std::optional<double>> speedups_over(const std::string& baseline) const {
    std::vector<const v1::Result*> results;
    results.reserve(report.results.size());
    for (const v1::Result& result : report.results) {
      results.push_back(&result);
    }
    return speedups(results, Baseline::parse(baseline), workload);
  }

  std::string printed(std::unique_ptr<Printer> (*make_printer)(Console&)) const {
    std::ostringstream text;
    Console console(text);
    make_printer(console)->summary(report, Catalogue({workload}));
    return text.str();
  }

  v1::Workload workload;
  Report report;
};

TEST_F(Reports, ASoakShowsItsEnergyItsTroublesAndItsCourse) {
  v1::Result& result = add("gpu:0", "tuned", 1);
  EXPECT_THAT(printed(make_table_printer), Not(HasSubstr("energy")));
  v1::Result soaked;
  parse_json(R"({"params": {"duration": "60"}, "headline": {"unit": "FLOP/s"},
    "telemetry": {"window_s": 60, "energy_j": 24000, "work_per_j": 2.5e9, "power_w": 400,
                  "power_limit_w": 700, "throttle_reasons": ["thermal"]},
    "timeline": {"points": [{"rate": 2e12, "temperature_c": 50},
                            {"rate": 1e12, "temperature_c": 90}]}})",
             soaked);
  result.MergeFrom(soaked);
  EXPECT_THAT(printed(make_table_printer),
              AllOf(HasSubstr("400 W of 700 W"), HasSubstr("2.50 GFLOP/J"), HasSubstr("thermal"),
                    HasSubstr("█▁ 1.00 TFLOP/s to 2.00 TFLOP/s"), HasSubstr("▁█ 50 °C to 90 °C")));
}

TEST_F(Reports, TheBaselineIsTheMostSimilarResultOfTheSameProblem) {
  add("cpu", "plain", 8, "8", "1");
  add("cpu", "plain", 4, "8", "2");
  add("cpu", "tuned", 2, "8", "2");
  add("gpu:0", "plain", 1);
  add("gpu:0", "tuned", 0.25);
  add("gpu:0", "tuned", 0.25, "another problem");
  EXPECT_THAT(speedups_over("plain"), testing::ElementsAre(1, 1, 2, 1, 4, std::nullopt));
  EXPECT_THAT(speedups_over("cpu/b/plain"), testing::ElementsAre(1, 1, 2, 8, 32, std::nullopt));
}

TEST_F(Reports, LatenciesAreComparedAsSuchHoweverLongTheirLaunchesWere) {
  for (const auto& [variant, latency_s] : {std::pair("plain", 8.0), {"quick", 2.0}}) {
    v1::Result& result = add("cpu", variant, 1);
    result.clear_metrics();
    result.mutable_headline()->set_direction(v1::DIRECTION_LOWER_IS_BETTER);
    result.mutable_headline()->set_value(latency_s);
  }
  EXPECT_EQ(speedups_over("plain").at(1), 4);
}

TEST_F(Reports, AnInvalidResultIsNoBaseline) {
  add("cpu", "plain", 8).set_status(v1::RESULT_STATUS_INVALID);
  add("cpu", "tuned", 2);
  EXPECT_THAT(speedups_over("plain"), testing::Each(std::nullopt));
}

TEST_F(Reports, AMalformedBaselineIsRefused) {
  for (const char* text : {"", "a//b", "a/b/c/d", "a/"}) {
    EXPECT_THROW(Baseline::parse(text), Error) << text;
  }
}

TEST_F(Reports, SharedParametersGoAboveTheTableAndOutputsBelow) {
  add("cpu", "plain", 0.5).mutable_phases()->set_run_s(50);
  v1::Result& tuned = add("cpu", "tuned", 0.125, "8", "2");
  tuned.mutable_timing()->set_ci95_low_s(0.124);
  tuned.mutable_timing()->set_ci95_high_s(0.129);
  tuned.add_flags("noisy");
  (*tuned.mutable_outputs())["sum"] = 0.25;
  EXPECT_EQ(printed(make_table_printer), R"(w    n=8
cpu  Model on lab1

device  backend  variant  threads    time         FLOP/s  vs plain  result  flags
cpu     b        plain          1  500 ms         2.00 G     1.00x  valid
cpu     b        tuned          2  125 ms  ±2.0%  8.00 G     4.00x  valid   noisy

           plain threads=1  tuned threads=2
whole run           50.0 s
sum                                    0.25
)");
}

TEST_F(Reports, WithoutABaselineThereIsNoSpeedUpAndErrorsNameTheirRow) {
  add("cpu", "tuned", 1);
  v1::Result& failed = add("cpu", "tuned", 1, "16");
  failed.set_status(v1::RESULT_STATUS_FAILED);
  failed.set_error("out of luck");
  EXPECT_THAT(printed(make_table_printer),
              AllOf(Not(HasSubstr("vs plain")), HasSubstr("\nfailed (n=16): out of luck\n")));
}

TEST_F(Reports, AWorkloadsOwnLayoutGivesAGridWithItsWinnersMarked) {
  workload.mutable_table()->add_columns("n");
  workload.mutable_table()->set_mark_winners(true);
  for (const char* n : {"2", "4", "8"}) {
    add("cpu", "plain", 4, n);
    add("cpu", "tuned", std::stod(n) - 1, n);
  }
  add("cpu", "other", 2, "8").add_flags("noisy");
  EXPECT_EQ(printed(make_table_printer), R"(w    threads=1
cpu  Model on lab1

variant  n        2  ratio        4  ratio         8  ratio
plain        4.00 s  1.00x   4.00 s  1.00x    4.00 s  1.00x
tuned       *1.00 s  4.00x  *3.00 s  1.33x    7.00 s  0.57x
other                                       *~2.00 s  2.00x
cpu b: time and speed-up over plain; * fastest; ~ flagged, see 'show'
)");
}

TEST_F(Reports, AGridWithNothingAcrossTitlesItsColumns) {
  workload.mutable_table()->add_columns("precision");
  workload.mutable_table()->set_mark_winners(true);
  for (const char* n : {"2", "4"}) {
    add("cpu", "plain", 4, n);
    add("cpu", "plain", 2, n).set_node("lab2");
  }
  EXPECT_THAT(printed(make_table_printer),
              testing::ContainsRegex("\nnode +n +time +vs plain\nlab1 +2 +4.00 s"));
}

TEST_F(Reports, AGridLeavesOutAParameterThatTellsNothingApart) {
  workload.mutable_table()->add_columns("variant");
  v1::Parameter& seed = *workload.add_parameters();
  seed.set_name("seed");
  seed.set_role(v1::PARAMETER_ROLE_PROBLEM);
  for (const char* variant : {"plain", "tuned"}) {
    for (const char* n : {"1", "2", "3"}) {
      add("cpu", variant, 1, n);
    }
    (*add("cpu", variant, 1, "4").mutable_params())["seed"] = "7";
  }
  EXPECT_THAT(printed(make_table_printer), AllOf(HasSubstr("\n4 "), Not(HasSubstr("seed"))));
}

TEST_F(Reports, ASweepOfTheMemoryGivesItsFiguresWithoutTimesAndThenItsLevels) {
  workload.mutable_table()->add_columns("variant");
  for (const int power : {12, 13, 14, 28, 29, 30}) {
    for (const char* kind : {"chase", "other"}) {
      const double seconds = power < 20 ? 2e-9 : 1e-7;
      v1::Result& result = add("cpu", kind, 1000 * seconds, std::to_string(power));
      result.clear_metrics();
      parse_json(R"({"metric": "latency_s", "unit": "s"})", *result.mutable_headline());
      result.mutable_headline()->set_value(seconds);
      parse_json(R"({"bytes": 64000, "dependent_loads": 1000})", *result.mutable_work());
      result.mutable_work()->set_working_set_bytes(1U << power);
      (*result.mutable_details())["L1_bytes"] = "32768";
    }
  }
  EXPECT_THAT(printed(make_table_printer),
              AllOf(testing::ContainsRegex("\n30 +100 ns +100 ns\n"), Not(HasSubstr(" us")),
                    testing::ContainsRegex("L1 +2.00 ns +16.0 KiB +32.0 KiB\nmemory +100 ns")));
}

TEST_F(Reports, InASuiteAProbeOfTheMemoryLeadsWithItsBandwidth) {
  report.jobs.emplace_back().mutable_spec()->set_suite("s");
  for (const double intensity : {0.25, 128.0}) {
    v1::Result& result = add("cpu", "plain", 1);
    result.set_suite_entry(std::to_string(intensity));
    result.mutable_metrics()->insert(
        {{"flops_per_byte", intensity}, {"bytes_per_s", 1e9 / intensity}});
    parse_json(R"({"metric": "flops_per_s", "unit": "FLOP/s", "value": 1e9})",
               *result.mutable_headline());
  }
  EXPECT_THAT(printed(make_table_printer),
              AllOf(testing::ContainsRegex("0.250000 +4.00 GB/s +1.00 s\n"),
                    testing::ContainsRegex("128.000000 +1.00 GFLOP/s +1.00 s +7.81 MB/s")));
}

TEST_F(Reports, CsvHasFullPrecisionAndAColumnForEveryName) {
  add("cpu", "tuned", 0.1 + 0.2);
  (*add("cpu", "tuned", 1).mutable_tags())["rack"] = "7,8";
  EXPECT_THAT(
      printed(make_csv_printer),
      AllOf(HasSubstr(",param.n,param.threads,tag.rack\r\n"), HasSubstr(",0.30000000000000004,"),
            HasSubstr(",8,1,\r\n"), testing::EndsWith(",8,1,\"7,8\"\r\n")));
}

}  // namespace
}  // namespace benchd::client
