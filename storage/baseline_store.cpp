#include "storage/baseline_store.h"

#include "storage/sql.h"

namespace benchd::storage {

Baselines BaselineStore::all() const {
  Baselines baselines;
  database_.read([&](Connection& connection) {
    Row row = query(connection,
                    "SELECT series_key, node_id, first_seq, last_seq, peer_difference, forgotten, "
                    "accepted_by, note FROM baselines ORDER BY series_key, node_id",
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

void BaselineStore::accept(const Baselines& baselines) {
  database_.write([&](Connection& connection) {
    for (const auto& [series, baseline] : baselines) {
      execute(connection, "REPLACE INTO baselines VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
              {series.first, series.second, baseline.first_seq, baseline.last_seq,
               baseline.peer_difference, std::int64_t{baseline.forgotten ? 1 : 0},
               baseline.accepted_by, baseline.note});
    }
  });
}

}  // namespace benchd::storage
