#include "server/analysis/compare/compare.h"

#include <cmath>
#include <random>

#include "server/analysis/compare/samples.h"
#include "storage/admin/storage.h"
#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class CompareTest : public testing::Test {
 protected:
  // Runs of a problem on a node's one device. `more` is merged into each.
  static std::vector<v1::Result> runs(const std::string& node, const std::string& problem,
                                      const std::vector<double>& values,
                                      const std::string& more = "") {
    auto result = message<v1::Result>(fmt::format(
        "node: '{0}' node_id: '{0}' device {{ id: 'd{0}' name: 'cpu' }} workload: 'w' "
        "problem_key: '{1}' params {{ key: 'n' value: '{1}' }} status: RESULT_STATUS_OK "
        "headline {{ metric: 'm' unit: 'B/s' direction: DIRECTION_HIGHER_IS_BETTER }}",
        node, problem));
    result.MergeFrom(message<v1::Result>(more));
    result.set_series_key(
        fmt::format("{} {} {} {}", node, problem, result.variant(), result.variant_revision()));
    std::vector<v1::Result> results;
    for (const double value : values) {
      result.set_id(storage::random_id());
      result.mutable_headline()->set_value(value);
      results.push_back(result);
    }
    return results;
  }

  void add(const std::string& node, const std::string& problem, const std::vector<double>& values,
           const std::string& more = "") {
    storage.database.write([&](storage::Connection& connection) {
      for (const v1::Result& result : runs(node, problem, values, more)) {
        storage::append_result(connection, result);
      }
    });
  }

  [[nodiscard]] std::vector<storage::History> histories(const v1::ResultFilter& filter) const {
    return storage.series.histories({.filter = filter, .most_runs = runs_compared});
  }
  [[nodiscard]] v1::CompareResponse ranked(const std::string& text = "") const {
    const auto request = message<v1::CompareRequest>(text);
    return rank_devices(request, histories(request.filter()), sources);
  }
  [[nodiscard]] v1::CompareResponse jobs_a_and_b() const {
    const auto request =
        message<v1::CompareRequest>("before { job_id: 'a' } after { job_id: 'b' }");
    return find_differences(request, histories(request.before()), histories(request.after()),
                            sources);
  }

  static std::vector<std::string> placings(const v1::Ranking& ranking) {
    std::vector<std::string> words;
    for (const v1::Contender& one : ranking.contenders()) {
      words.push_back(fmt::format("{} {:g} {:.2f}", one.node(), one.value(), one.ratio()));
    }
    return words;
  }

  TemporaryDirectory directory;
  storage::Storage storage{directory.path()};
  CompareSources sources{
      .results = storage.results,
      .rooflines = storage.rooflines,
      .workload = [](const std::string&) -> const v1::Workload& {
        return v1::Workload::default_instance();
      },
      .verdict = [](const storage::Series&) -> const v1::DeviceVerdict* { return nullptr; }};
};

TEST_F(CompareTest, EachProblemRanksTheBestSeriesOfEachDevice) {
  add("x", "10", {1, 9, 2});
  add("y", "10", {8}, "variant: 'tuned'");
  add("y", "10", {3}, "variant: 'naive'");
  add("x", "9", {100});
  const v1::CompareResponse reply = ranked();
  ASSERT_EQ(reply.rankings_size(), 2);
  EXPECT_THAT(placings(reply.rankings(0)), ElementsAre("x 100 1.00"));
  EXPECT_THAT(placings(reply.rankings(1)), ElementsAre("y 8 1.00", "x 2 0.25"));
  EXPECT_FALSE(reply.rankings(1).contenders(1).has_significant());
  EXPECT_THAT(reply.notes(), Contains(HasSubstr("significance cannot be judged")));
  EXPECT_THAT(reply.overall(), IsEmpty());
}

TEST_F(CompareTest, WhereLowerIsBetterTheLowestWins) {
  const std::string lower = "headline { direction: DIRECTION_LOWER_IS_BETTER }";
  add("x", "p", {4}, lower);
  add("y", "p", {2}, lower);
  EXPECT_THAT(placings(ranked().rankings(0)), ElementsAre("y 2 1.00", "x 4 0.50"));
}

TEST_F(CompareTest, InvalidContendedAndReplacedRunsAreLeftOutAndSaidToBe) {
  add("x", "p", {50}, "variant_revision: 1");
  add("x", "p", {10}, "variant_revision: 2");
  add("x", "p", {99}, "variant_revision: 2 status: RESULT_STATUS_INVALID");
  add("x", "p", std::vector<double>(12, 1), "variant_revision: 2 flags: 'contended'");
  add("y", "p", {5}, "flags: 'contended'");
  const v1::CompareResponse reply = ranked();
  EXPECT_THAT(placings(reply.rankings(0)), ElementsAre("x 10 1.00", "y 5 0.50"));
  EXPECT_THAT(reply.rankings(0).contenders(0).flags(), IsEmpty());
  EXPECT_THAT(reply.rankings(0).contenders(1).flags(), ElementsAre("contended"));
  EXPECT_EQ(storage.results.get(reply.rankings(0).contenders(0).result_id()).headline().value(),
            10);
  for (const char* note : {"1 invalid or failed run", "12 contended runs", "only contended runs",
                           "since been replaced", "different revisions"}) {
    EXPECT_THAT(reply.notes(), Contains(HasSubstr(note)));
  }
}

TEST_F(CompareTest, ASuiteIsScoredOnTheProblemsThatAllShare) {
  const std::string suite = "suite: 's'";
  add("x", "1", {8}, suite);
  add("x", "2", {1}, suite);
  add("y", "1", {1}, suite);
  add("y", "2", {2}, suite);
  add("y", "3", {1000}, suite);
  const std::string in_a_cache =
      "timing { median_s: 1 } work { bytes: 100 working_set_bytes: 2000 } "
      "details { key: 'L2_bytes' value: '1000' } ";
  add("x", "4", {1}, in_a_cache + suite);
  add("y", "4", {50}, in_a_cache + suite);
  const v1::CompareResponse reply = ranked("filter { suite: 's' } limit: 1");
  EXPECT_EQ(reply.shared_problem_count(), 2U);
  ASSERT_EQ(reply.overall_size(), 2);
  EXPECT_EQ(reply.overall(0).node(), "x");
  EXPECT_NEAR(reply.overall(1).ratio(), 0.5, 1e-12);
  ASSERT_EQ(reply.left_out_size(), 1);
  EXPECT_EQ(reply.left_out(0).problem().problem_key(), "3");
  EXPECT_EQ(reply.left_out(0).reason(), "no valid run on x cpu");
  EXPECT_EQ(reply.rankings(0).contenders_size(), 1);
  EXPECT_EQ(reply.rankings(0).device_count(), 2U);
}

TEST_F(CompareTest, AContenderHasItsShareOfTheRooflineAndItsWorkPerJoule) {
  const auto work = [](double operations, double bytes, bool probes) {
    return fmt::format(
        "timing {{ median_s: 1 ci95_low_s: 0.5 ci95_high_s: 2 }} telemetry {{ work_per_j: 7 }} "
        "work {{ operations: {} bytes: {} unit: COMPUTE_UNIT_VECTOR probes_ceilings: {} }}",
        operations, bytes, probes);
  };
  add("x", "p", {25}, work(25, 1, false));
  EXPECT_FALSE(ranked().rankings(0).contenders(0).has_roofline_share());
  add("x", "memory", {1}, work(1, 10, true));
  add("x", "compute", {100}, work(100, 1, true));
  const v1::Contender one = ranked("filter { problem_key: 'p' }").rankings(0).contenders(0);
  EXPECT_EQ(one.roofline_share(), 0.25);
  EXPECT_EQ(one.work_per_j(), 7);
  EXPECT_EQ(one.ci95_low(), 12.5);
  EXPECT_EQ(one.ci95_high(), 50);
}

TEST_F(CompareTest, TwoSidesArePairedBySeriesAndSayWhatDiffered) {
  const std::string old_driver = "job_id: 'a' environment { key: 'driver' value: '1' }";
  const std::string new_driver = "job_id: 'b' environment { key: 'driver' value: '2' }";
  add("x", "1", {99, 100, 101}, old_driver);
  add("x", "1", {89, 90, 91}, new_driver);
  add("x", "2", {95, 100, 105}, old_driver);
  add("x", "2", {96, 101, 106}, new_driver);
  add("x", "3", {1}, old_driver);
  add("y", "3", {1}, new_driver);
  const v1::CompareResponse reply = jobs_a_and_b();
  ASSERT_EQ(reply.differences_size(), 2);
  EXPECT_NEAR(reply.differences(0).ratio(), 0.9, 1e-12);
  EXPECT_TRUE(reply.differences(0).significant());
  EXPECT_TRUE(reply.differences(1).has_significant() && !reply.differences(1).significant());
  ASSERT_EQ(reply.differences(0).environment_changes_size(), 1);
  EXPECT_EQ(as_text(reply.differences(0).environment_changes(0)),
            R"(name: "driver" before: "1" after: "2")");
  EXPECT_EQ(reply.left_out_size(), 2);
  EXPECT_NEAR(reply.overall(0).ratio(), std::sqrt(0.9 * 1.01), 1e-12);
}

TEST_F(CompareTest, TwoJobsOnDifferentDevicesAreComparedOnTheSameProblemOnly) {
  add("x", "1", {1}, "job_id: 'a'");
  add("y", "1", {3}, "job_id: 'b'");
  add("y", "2", {9}, "job_id: 'b'");
  const v1::CompareResponse reply = jobs_a_and_b();
  ASSERT_EQ(reply.differences_size(), 1);
  EXPECT_NEAR(reply.differences(0).ratio(), 3, 1e-12);
  EXPECT_FALSE(reply.differences(0).has_significant());
  EXPECT_EQ(reply.differences(0).environment_changes(0).name(), "node");
  EXPECT_THAT(reply.left_out(0).reason(), HasSubstr("ran only after"));
}

TEST_F(CompareTest, AReplyFitsInAMessageAndSaysWhatWasCut) {
  const std::string wide = "device { model: '" + std::string(100'000, 'm') + "' }";
  for (int problem = 0; problem < 50; ++problem) {
    add("x", std::to_string(problem), {1}, wide);
  }
  const v1::CompareResponse reply = ranked();
  EXPECT_LT(reply.ByteSizeLong(), 4U << 20U);
  EXPECT_GT(reply.rankings_size(), 30);
  EXPECT_THAT(reply.notes(), Contains(HasSubstr("of 50 problems are ranked")));
}

TEST(CompareSignificanceTest, NoiseIsRarelyCalledADifferenceAndAStepNearlyAlways) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  const auto significant_of_1000 = [&](std::size_t run_count, double step) {
    int found = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      std::vector<storage::History> two{{.series = {.node_id = "a"}}, {.series = {.node_id = "b"}}};
      for (std::size_t i = 0; i < 2 * run_count; ++i) {
        two[i % 2].runs.push_back(
            {.value = std::lognormal_distribution(i % 2 == 0 ? 0 : step, 0.02)(random),
             .status = v1::RESULT_STATUS_OK});
      }
      Omissions omissions;
      const std::vector<RunSample> samples = sample_runs(two, omissions);
      found += differ_significantly(samples.at(0), samples.at(1)).value_or(false) ? 1 : 0;
    }
    return found;
  };
  for (const std::size_t run_count : {2, 3, 5, 10}) {
    EXPECT_LE(significant_of_1000(run_count, 0), 65) << run_count;
  }
  EXPECT_GE(significant_of_1000(5, 0.1), 950);
}

}  // namespace
}  // namespace benchd::server
