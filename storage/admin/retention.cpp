#include "storage/admin/retention.h"

#include <fmt/format.h>

#include <set>

#include "storage/admin/storage.h"
#include "storage/db/sql.h"
#include "storage/results/result_index.h"

namespace benchd::storage {
namespace {

// The next few results that the filter matches, from the first place at or after `from` that still
// has samples. So a daily pass skips what earlier ones cleared.
std::vector<std::int64_t> next_expired(Database& database, const v1::ResultFilter& filter,
                                       std::int64_t from) {
  constexpr std::size_t batch = 1000;
  std::vector<std::int64_t> seqs;
  database.read([&](Connection& connection) {
    Row first = query(connection, "SELECT min(seq) FROM result_samples WHERE seq >= ?", {from});
    if (first.executeStep() && !first.isColumnNull(0)) {
      seqs = ResultSearch(connection, filter, literal_spelling)
                 .page(first.getColumn(0).getInt64(), true, batch);
    }
  });
  return seqs;
}

// A contended run is the one to stay only where there is no other.
void add_surplus_runs(Connection& connection, std::int64_t series, std::int64_t before_us,
                      Places& surplus) {
  const auto bit = [](Trait trait) { return static_cast<int>(trait); };
  Row row = query(
      connection,
      fmt::format(
          "SELECT seq FROM (SELECT seq, row_number() OVER (alike ORDER BY traits & {0}, value) AS "
          "standing, coalesce(nullif(sum(NOT traits & {0}) OVER alike, 0), count(*) OVER alike) AS "
          "rivals FROM runs WHERE series = ?1 AND started_at_us < ?2 AND status = ?3 AND "
          "ecc_errors = 0 AND NOT traits & {1} AND place < (SELECT place FROM runs WHERE series = "
          "?1 ORDER BY place DESC LIMIT 1 OFFSET 9) WINDOW alike AS (PARTITION BY setup, occasion, "
          "environment, ecc_total, traits & {2})) t WHERE standing != (rivals + 1) / 2 AND NOT "
          "EXISTS "
          "(SELECT 1 FROM results r CROSS JOIN jobs j ON j.id = r.job_id WHERE r.seq = t.seq AND "
          "j.state = ?4)",
          bit(Trait::contended),
          bit(Trait::thermal) | bit(Trait::hardware_slowdown) | bit(Trait::power_brake),
          bit(Trait::unofficial)),
      {series, before_us, std::int64_t{v1::RESULT_STATUS_OK}, std::int64_t{v1::JOB_STATE_RUNNING}});
  while (row.executeStep()) {
    surplus.push_back(row.getColumn(0).getInt64());
  }
}

std::set<std::string> inputs_of_open_jobs(Database& database) {
  std::set<std::string> hashes;
  database.read([&](Connection& connection) {
    for (Row row = query(connection, "SELECT record FROM job_cases", {}); row.executeStep();) {
      v1::Case planned;
      merge_column(row, 0, planned);
      for (const auto& [name, value] : planned.params()) {
        if (is_sha256(value)) {
          hashes.insert(value);
        }
      }
    }
  });
  return hashes;
}

}  // namespace

std::size_t expire_samples(Storage& storage, std::chrono::seconds age,
                           const std::stop_token& stop) {
  using Clock = std::chrono::system_clock;
  v1::ResultFilter filter;
  filter.mutable_until()->set_seconds(Clock::to_time_t(Clock::now() - age));
  std::size_t removed = 0;
  for (auto seqs = next_expired(storage.database, filter, 0);
       !seqs.empty() && !stop.stop_requested();
       seqs = next_expired(storage.database, filter, seqs.back() + 1)) {
    storage.database.write([&](Connection& connection) {
      for (const std::int64_t seq : seqs) {
        execute(connection, "DELETE FROM result_samples WHERE seq = ?", {seq});
        removed += static_cast<std::size_t>(connection.getChanges());
      }
    });
  }
  return removed;
}

std::size_t thin_results(Storage& storage, std::chrono::seconds age,
                         const v1::ResultDeletion& deletion, const std::stop_token& stop) {
  // Whole days, or a day's median would be taken again and again as the limit passed through it.
  const std::chrono::microseconds before =
      std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now() - age)
          .time_since_epoch();
  Places surplus;
  storage.database.read([&](Connection& connection) {
    Row row = query(connection, "SELECT id FROM series WHERE series_key != ''", {});
    while (!stop.stop_requested() && row.executeStep()) {
      add_surplus_runs(connection, row.getColumn(0).getInt64(), before.count(), surplus);
    }
  });
  return storage.records.erase(surplus, deletion, stop);
}

// A job that is queued after the look at the queue has renewed its inputs by being planned.
std::size_t expire_inputs(Storage& storage, std::chrono::seconds age) {
  return storage.inputs.remove_older(age, inputs_of_open_jobs(storage.database));
}

std::size_t expire_unused_inputs(Storage& storage, std::chrono::seconds age,
                                 std::uint64_t most_bytes) {
  if (storage.inputs.size_bytes() == 0) {
    return 0;
  }
  // In this order, or a job that ended in between would be missed.
  std::set<std::string> used = inputs_of_open_jobs(storage.database);
  storage.database.read([&](Connection& connection) {
    Row row =
        query(connection,
              "SELECT DISTINCT value FROM labels WHERE kind = 'param' AND length(value) = 64", {});
    while (row.executeStep()) {
      used.insert(row.getColumn(0).getString());
    }
  });
  return storage.inputs.remove_older(age, used, most_bytes);
}

std::size_t expire_artifacts(Storage& storage, std::chrono::seconds age) {
  return storage.artifacts.remove_older(age, {});
}

}  // namespace benchd::storage
