#include "storage/results/baseline_store.h"

#include <algorithm>

#include "common/error.h"
#include "storage/db/sql.h"

namespace benchd::storage {

Baselines BaselineStore::all() const {
  Baselines baselines;
  database_.read([&](Connection& connection) {
    Row row =
        query(connection,
              "SELECT series_key, node_id, first_seq, last_seq, peer_difference, forgotten, "
              "accepted_by, note, max(acceptance) FROM baselines GROUP BY series_key, node_id "
              "ORDER BY series_key, node_id",
              {});
    while (row.executeStep()) {
      baselines.emplace_hint(baselines.end(),
                             std::pair(row.getColumn(0).getString(), row.getColumn(1).getString()),
                             Baseline{.first_seq = row.getColumn(2).getInt64(),
                                      .last_seq = row.getColumn(3).getInt64(),
                                      .peer_difference = row.getColumn(4).getDouble(),
                                      .forgotten = row.getColumn(5).getInt() != 0,
                                      .accepted_by = row.getColumn(6).getString(),
                                      .note = row.getColumn(7).getString()});
    }
  });
  return baselines;
}

std::string BaselineStore::accept(const Baselines& baselines) {
  std::int64_t id = 0;
  database_.write([&](Connection& connection) {
    execute(connection, "INSERT INTO acceptances DEFAULT VALUES", {});
    id = connection.getLastInsertRowid();
    for (const auto& [series, baseline] : baselines) {
      execute(connection, "INSERT INTO baselines VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
              {series.first, series.second, baseline.first_seq, baseline.last_seq,
               baseline.peer_difference, std::int64_t{baseline.forgotten ? 1 : 0},
               baseline.accepted_by, baseline.note, id});
    }
  });
  return std::to_string(id);
}

Acceptance BaselineStore::undo(const std::string& id) {
  Acceptance undone;
  database_.write([&](Connection& connection) {
    Row row =
        query(connection,
              "DELETE FROM baselines WHERE acceptance = (SELECT max(acceptance) FROM baselines "
              "WHERE acceptance > 0 AND ? IN ('', CAST(acceptance AS TEXT))) "
              "RETURNING acceptance",
              {id});
    for (undone = {}; row.executeStep(); ++undone.series_count) {
      undone.id = row.getColumn(0).getString();
    }
  });
  if (undone.series_count == 0) {
    fail(ErrorKind::not_found, "there is no acceptance {}to undo",
         id.empty() ? "" : fmt::format("'{:.80}' ", id));
  }
  return undone;
}

void BaselineStore::vouch_for(const std::vector<std::string>& job_ids) {
  database_.write([&](Connection& connection) {
    for (const std::string& id : job_ids) {
      execute(connection, "INSERT OR IGNORE INTO vouched_jobs VALUES (?)", {id});
    }
  });
}

std::vector<std::int64_t> BaselineStore::vouched_runs() const {
  std::vector<std::int64_t> places;
  database_.read([&](Connection& connection) {
    Row row = query(connection,
                    "SELECT r.seq FROM vouched_jobs v CROSS JOIN results r ON r.job_id = v.id", {});
    while (row.executeStep()) {
      places.push_back(row.getColumn(0).getInt64());
    }
  });
  std::ranges::sort(places);
  return places;
}

std::string BaselineStore::version() const {
  std::string version;
  database_.read([&](Connection& connection) {
    version = connection
                  .execAndGet(
                      "SELECT printf('%d %d %d %d', (SELECT max(seq) FROM log), "
                      "(SELECT max(id) FROM acceptances), (SELECT count(*) FROM baselines), "
                      "(SELECT count(*) FROM vouched_jobs))")
                  .getString();
  });
  return version;
}

}  // namespace benchd::storage
