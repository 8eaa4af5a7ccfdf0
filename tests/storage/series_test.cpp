#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "storage/admin/storage.h"
#include "storage/db/sql.h"
#include "tests/storage/fixtures.h"

namespace benchd::storage {
namespace {

class SeriesTest : public testing::Test {
 protected:
  void append(const std::string& fields) {
    auto result = message<v1::Result>(fields);
    result.set_id(fmt::format("{:04}", ++count));
    storage.database.write([&](Connection& connection) { append_result(connection, result); });
  }

  [[nodiscard]] std::vector<std::string> ids(const v1::ResultFilter& filter,
                                             bool oldest_first = true) const {
    v1::QueryResultsRequest request;
    *request.mutable_filter() = filter;
    request.set_oldest_first(oldest_first);
    request.set_page_size(37);
    std::vector<std::string> found;
    do {
      const v1::QueryResultsResponse page = storage.results.find(request, literal_spelling);
      for (const v1::Result& result : page.results()) {
        found.push_back(result.id());
      }
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return found;
  }
  [[nodiscard]] std::string joined_ids(const std::string& filter) const {
    return fmt::format("{}", fmt::join(ids(message<v1::ResultFilter>(filter)), " "));
  }

  TemporaryDirectory directory;
  Storage storage{directory.path()};
  int count = 0;
};

TEST_F(SeriesTest, AHistoryIsInTheOrderOfStoringWhateverTheClockSaid) {
  for (int i = 0; i < 40; ++i) {
    append(
        fmt::format("series_key: 's' status: RESULT_STATUS_OK started_at {{ seconds: {} }} "
                    "headline {{ metric: 'm' unit: 'B/s' value: {} }}",
                    100 - i, i));
  }
  const std::vector<History> histories = storage.series.histories({.most_runs = 20});
  ASSERT_EQ(histories.size(), 1U);
  const auto& [series, runs] = histories[0];
  EXPECT_EQ(series.unit, "B/s");
  ASSERT_EQ(runs.size(), 20U);
  EXPECT_EQ(runs.front().value, 20);
  EXPECT_EQ(runs.back().value, 39);
  EXPECT_EQ(storage.results.at(runs.back().seq).id(), series.newest_result_id);
}

TEST_F(SeriesTest, ImportedRunsTakeThePlacesThatTheirNodeGaveThem) {
  storage.database.write([&](Connection& connection) {
    for (const int order : {30, 10, 40, 20}) {
      append_result(connection,
                    message<v1::Result>(fmt::format("id: '{0}' series_key: 's' order: {0}", order)),
                    Arrival::any_order);
    }
  });
  const std::vector<storage::Run> runs = storage.series.histories({.most_runs = 2}).at(0).runs;
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_EQ(runs[0].order, 30);
  EXPECT_EQ(runs[1].order, 40);
}

TEST_F(SeriesTest, ResultsAreFoundByEnvironmentAndRegime) {
  append("environment { key: 'driver_version' value: '550' }");
  append("environment { key: 'driver_version' value: '560' } regime: REGIME_SUSTAINED");
  EXPECT_EQ(joined_ids("environment { key: 'driver_version' value: '550' }"), "0001");
  EXPECT_EQ(joined_ids("regime: REGIME_SUSTAINED"), "0002");
  EXPECT_EQ(joined_ids("regime: REGIME_BURST"), "0001");
}

TEST_F(SeriesTest, ARunKeepsItsTraitsAndAFailedOneItsPlace) {
  append("status: RESULT_STATUS_OK headline { value: 1 }");
  append(R"(series_key: 's' suite: 'quick' status: RESULT_STATUS_INVALID minimum: 5
      telemetry { throttle_reasons: 'thermal' uncorrected_ecc_errors: 2
                  uncorrected_ecc_errors_total: 7 })");
  append("series_key: 's' suite: 'quick' flags: 'contended'");
  append("series_key: 's'");
  const auto histories = storage.series.histories({.suite_runs_only = true, .most_runs = 1});
  ASSERT_EQ(histories.size(), 1U);
  ASSERT_EQ(histories[0].runs.size(), 2U);
  const storage::Run& invalid = histories[0].runs[0];
  EXPECT_EQ(invalid.status, v1::RESULT_STATUS_INVALID);
  EXPECT_TRUE(std::isnan(invalid.value));
  EXPECT_EQ(invalid.minimum, 5);
  EXPECT_TRUE(has_trait(invalid, Trait::thermal));
  EXPECT_EQ(invalid.uncorrected_ecc_errors, 2);
  EXPECT_EQ(invalid.uncorrected_ecc_errors_total, 7);
  EXPECT_TRUE(has_trait(histories[0].runs[1], Trait::contended));
  EXPECT_EQ(storage.series.histories({}).size(), 1U);
}

TEST_F(SeriesTest, ANodeAnswersToEveryNameThatItHasHad) {
  append("node: 'old' node_id: 'f1' series_key: 'a'");
  append("node: 'new' node_id: 'f1' series_key: 'b'");
  append("node: 'foreign'");
  append("node: 'another'");
  for (const std::string node : {"old", "new", "f1"}) {
    EXPECT_EQ(joined_ids("node: '" + node + "'"), "0001 0002");
  }
  EXPECT_EQ(joined_ids("node: 'foreign'"), "0003");
  EXPECT_EQ(storage.series.histories({}).at(0).series.node, "new");
}

TEST_F(SeriesTest, ResultsAreFoundByAJobThatIsNotKnownHere) {
  append("job_id: 'ab12' request_id: 'r' suite: 'quick' timeline { points { time_s: 1 } }");
  append("job_id: 'ab12' request_id: 'r'");
  append("job_id: 'ac34' request_id: 'r'");
  EXPECT_EQ(storage.results.resolve_job("ab"), "ab12");
  error_from(ErrorKind::invalid_input, [&] { std::ignore = storage.results.resolve_job("a"); });
  EXPECT_EQ(joined_ids("job_id: 'ab12'"), "0001 0002");
  EXPECT_EQ(joined_ids("request_id: 'r'"), "0001 0002 0003");
  EXPECT_EQ(joined_ids("suite: 'quick'"), "0001");
  EXPECT_FALSE(storage.results.at(1).has_timeline());
  EXPECT_TRUE(storage.results.get("0001").has_timeline());
  storage.database.read([](Connection& connection) {
    EXPECT_TRUE(is_logged(connection, "0001"));
    EXPECT_FALSE(is_logged(connection, "000"));
  });
}

TEST_F(SeriesTest, PagesAgreeWithTestingEveryResult) {
  std::seed_seq seed{7};
  std::mt19937 random(seed);
  const auto pick = [&](unsigned choices) { return std::to_string(random() % choices); };
  std::vector<v1::Result> all(1500);
  storage.database.write([&](Connection& connection) {
    for (v1::Result& result : all) {
      result.set_id(std::to_string(++count));
      result.set_node_id(pick(2));
      result.set_series_key(pick(result.node_id() == "0" ? 3 : 400));  // few series, and many
      result.set_backend(pick(2));
      (*result.mutable_tags())["t"] = pick(2);
      result.mutable_started_at()->set_seconds(count + std::stoi(pick(100)));
      append_result(connection, result);
      if (pick(3) == "0") {
        append_to_log(connection, "job", "j" + result.id(), "", v1::Job());
      }
    }
  });
  for (const std::string node : {"", "0", "1"}) {
    auto filter = message<v1::ResultFilter>(
        "backend: '1' tags { key: 't' value: '0' } since { seconds: 300 } until { seconds: 1300 }");
    filter.set_node(node);
    std::vector<std::string> expected;
    for (const v1::Result& result : all) {
      const std::int64_t time = result.started_at().seconds();
      if (result.node_id().starts_with(node) && result.backend() == "1" &&
          result.tags().at("t") == "0" && time >= 300 && time < 1300) {
        expected.push_back(result.id());
      }
    }
    ASSERT_GT(expected.size(), 80U);
    EXPECT_EQ(ids(filter), expected) << node;
    std::ranges::reverse(expected);
    EXPECT_EQ(ids(filter, false), expected) << node;
  }
}

TEST_F(SeriesTest, ATagIsFoundHoweverLongAgoItWasLastUsed) {
  append("tags { key: 't' value: 'once' }");
  append("tags { key: 't' value: 'twice' }");
  storage.database.write([&](Connection& connection) {
    for (v1::Result filler; count < 450;) {
      filler.set_id(std::to_string(++count));
      append_result(connection, filler);
    }
  });
  append("tags { key: 't' value: 'twice' }");
  EXPECT_EQ(joined_ids("tags { key: 't' value: 'once' }"), "0001");
  EXPECT_EQ(joined_ids("tags { key: 't' value: 'twice' }"), "0002 0451");
}

TEST(SeriesUpgradeTest, WhatSchema9LeftUnsaidIsWorkedOut) {
  const TemporaryDirectory directory;
  const std::string uuid = "86805690-0800-0000-0300-000000000000";
  Database(directory / "benchd.db", Journal::write_ahead, released_migrations().first(9))
      .write([&](Connection& connection) {
        const auto add = [&](const std::string& id, const std::string& node,
                             const std::string& model, const std::string& rest) {
          const auto result = message<v1::Result>(
              fmt::format("id: '{}' job_id: '{}' node: '{}' node_id: '{}' series_key: 's' "
                          "device {{ id: '{}' model: '{}' }} {}",
                          id, node, node, node, uuid, model, rest));
          execute(connection, "INSERT INTO results (seq, job_id) VALUES (?, ?)",
                  {append_to_log(connection, "result", id, node, result), node});
        };
        const auto job = message<v1::Job>(
            fmt::format("id: 'a' node_id: 'a' device {{ id: '{}' model: 'Intel Arc' }}", uuid));
        execute(connection,
                "INSERT INTO jobs (id, node_id, state, workload, submitted_by, request_id, record) "
                "VALUES ('a', 'a', 0, '', '', '', ?)",
                {&job});
        connection.exec("INSERT INTO baselines VALUES ('s', 'a', 1, 1, 0, 0, 'ann', '')");
        add("1", "a", "Intel Arc",
            "started_at { seconds: 9000 } params { key: 'duration' value: '5' }");
        add("2", "a", "Intel Arc",
            "started_at { seconds: 10 } status: RESULT_STATUS_FAILED error: 'out of memory'");
        add("3", "b", "Intel Arc",
            "params { key: 'threads' value: '1' } params { key: 'isa' value: 'sse4' } "
            "work { probes_ceilings: true }");
        add("4", "c", "NVIDIA H100", "");
      });
  const Storage storage(directory.path());
  const v1::Result first = storage.results.get("1");
  const v1::Result second = storage.results.get("2");
  const v1::Result twin = storage.results.get("3");
  EXPECT_GT(second.order(), first.order());
  EXPECT_EQ(first.regime(), v1::REGIME_SUSTAINED);
  EXPECT_EQ(second.regime(), v1::REGIME_BURST);
  EXPECT_EQ(second.failure_cause(), v1::FAILURE_CAUSE_OUT_OF_MEMORY);
  EXPECT_FALSE(twin.work().probes_ceilings());
  EXPECT_NE(twin.device().id(), first.device().id());
  EXPECT_NE(twin.series_key(), first.series_key());
  EXPECT_EQ(storage.results.get("4").device().id(), uuid);
  EXPECT_EQ(storage.jobs.get("a").job.device().id(), first.device().id());
  EXPECT_TRUE(storage.baselines.all().contains({first.series_key(), "a"}));
  const std::vector<History> histories = storage.series.histories({});
  ASSERT_EQ(histories.size(), 3U);
  EXPECT_TRUE(histories[0].series.is_removed);
  EXPECT_FALSE(histories[1].series.is_removed);
}

TEST(SeriesUpgradeTest, TheResultsOfAnEarlierReleaseAreIndexed) {
  const TemporaryDirectory directory;
  const auto result = message<v1::Result>(
      "id: '01' node: 'n' node_id: 'f' series_key: 's' status: RESULT_STATUS_OK "
      "params { key: 'n' value: '8' }");
  Database(directory / "benchd.db", Journal::write_ahead, released_migrations().first(2))
      .write([&](Connection& connection) {
        append_to_log(connection, "result", "01", "f", result);
        connection.exec(
            "INSERT INTO results VALUES (1, '', 'n', 'f', '', '', '', '', '', '', 1, 0, '', 's');"
            "INSERT INTO labels VALUES (1, 'param', 'n', '8', 1);"
            "INSERT INTO result_labels VALUES (1, 1)");
      });
  for (int opening = 0; opening < 2; ++opening) {
    const Storage storage(directory.path());
    const auto request =
        message<v1::QueryResultsRequest>("filter { node: 'n' params { key: 'n' value: '8' } }");
    EXPECT_EQ(storage.results.find(request, literal_spelling).results_size(), 1);
    EXPECT_EQ(storage.series.histories({}).at(0).runs.size(), 1U);
  }
}

}  // namespace
}  // namespace benchd::storage
