// Deleting results, and thinning them.

#include <fmt/core.h>

#include "benchd/v1/fleet.pb.h"
#include "storage/admin/retention.h"
#include "storage/admin/storage.h"
#include "storage/db/sql.h"
#include "tests/storage/fixtures.h"

namespace benchd::storage {
namespace {

class Deleting : public testing::Test {
 protected:
  static constexpr std::int64_t day_s = 86'400;

  static v1::Result run(const std::string& id, std::int64_t second, double value,
                        const std::string& more = "") {
    auto result = message<v1::Result>(fmt::format(
        "id: '{}' node: 'n' node_id: 'n1' device {{ id: 'd' }} workload: 'w' series_key: 's' "
        "status: RESULT_STATUS_OK regime: REGIME_BURST started_at {{ seconds: {} }} "
        "headline {{ metric: 'm' value: {} }} timing {{ median_s: {} }} {}",
        id, second, value, 1 / value, more));
    for (int i = 0; i < 100; ++i) {
      result.mutable_samples()->add_seconds(1.0);
    }
    (*result.mutable_details())["text"] = std::string(1500, 'x');
    return result;
  }

  void add(std::vector<v1::Result> results) {
    storage.imports.add_new(std::move(results), Arrival::any_order);
  }

  void erase(const std::string& id) {
    storage.records.erase(
        storage.records.choose(message<v1::ResultChoice>("ids: '" + id + "'"), literal_spelling),
        {}, {});
  }

  std::vector<std::string> ids() const {
    std::vector<std::string> found;
    const auto page = storage.results.find(
        message<v1::QueryResultsRequest>("oldest_first: true page_size: 1000"), literal_spelling);
    for (const v1::Result& result : page.results()) {
      found.push_back(result.id());
    }
    return found;
  }

  TemporaryDirectory directory;
  Storage storage{directory / "state"};
};

TEST_F(Deleting, ARememberedCeilingGoesWithItsProbe) {
  const std::string probe =
      "work { operations: 1 bytes: 1 unit: COMPUTE_UNIT_VECTOR probes_ceilings: true }";
  v1::Result other = run("other", 2, 1, probe);
  other.set_series_key("t");
  add({run("fast", 1, 9, probe), other});
  const auto count_probes = [](std::span<const Probe> probes) {
    v1::Roofline roofline;
    roofline.set_bytes_per_s(static_cast<double>(probes.size()));
    return roofline;
  };
  EXPECT_EQ(storage.rooflines.ceilings({"n1", "d"}, count_probes).bytes_per_s(), 2);
  erase("fast");
  EXPECT_EQ(storage.rooflines.ceilings({"n1", "d"}, count_probes).bytes_per_s(), 1);
  erase("other");
  EXPECT_EQ(storage.rooflines.ceilings({"n1", "d"}, count_probes).bytes_per_s(), 0);
}

TEST_F(Deleting, ANodeCanDeleteOnlyItsOwnAndNotByRetention) {
  add({run("mine", 1, 1)});
  const auto send = [&](const std::string& node, const std::string& id, const std::string& more) {
    storage.fleet.save(
        {.node = message<v1::FleetNode>(fmt::format("id: '{0}' name: '{0}'", node))});
    v1::ReadLogResponse batch;
    v1::LogRecord& record = *batch.add_records();
    record.set_kind("deletion");
    record.set_record(
        message<v1::ResultDeletion>(
            fmt::format("id: '{}' node_id: '{}' result_ids: 'mine' {}", id, node, more))
            .SerializeAsString());
    EXPECT_EQ(storage.copies.copy(node, batch).refused, 0);
    return ids().size();
  };
  EXPECT_EQ(send("n2", "x", ""), 1);
  EXPECT_EQ(send("n1", "y", "by_retention: true"), 1);
  EXPECT_EQ(send("n1", "z", ""), 0);
}

TEST_F(Deleting, ThinningKeepsEachDaysMedianItsFaultsAndTheNewestAndGivesTheSpaceBack) {
  std::vector<v1::Result> results{
      run("tagged", 100 * day_s, 1, "tags { key: 'k' value: 'v' }"),
      run("ecc", 100 * day_s, 1, "telemetry { uncorrected_ecc_errors: 1 }"),
      run("wrong", 100 * day_s, 1)};
  results.back().set_status(v1::RESULT_STATUS_INVALID);
  std::vector<std::string> kept{"tagged", "ecc", "wrong", "r0-50", "r1-50"};
  for (int day = 0; day < 3; ++day) {
    for (int i = 0; i < (day < 2 ? 101 : 10); ++i) {
      results.push_back(run(fmt::format("r{}-{}", day, i), (100 + day) * day_s + i + 1, 200 - i));
      if (day == 2) {
        kept.push_back(results.back().id());
      }
    }
  }
  add(results);
  EXPECT_EQ(thin_results(storage, std::chrono::hours(24 * 365 * 200), {}, {}), 0);
  EXPECT_EQ(thin_results(storage, std::chrono::hours(24), {}, {}), 200);
  EXPECT_EQ(ids(), kept);
  EXPECT_EQ(thin_results(storage, std::chrono::hours(24), {}, {}), 0);
  // The records took 300 kB and the samples 160 kB.
  EXPECT_GT(storage.database.shrink({}), 400'000);
  EXPECT_LT(file_size(directory / "state/benchd.db"), 400'000);
  EXPECT_EQ(file_size(directory / "state/benchd.db-wal"), 0);
}

}  // namespace
}  // namespace benchd::storage
