#include "storage/series_store.h"

#include <algorithm>

#include "storage/result_search.h"
#include "storage/sql.h"

namespace benchd::storage {
namespace {

Series load_series(Connection& connection, std::int64_t id) {
  static const std::string select =
      "SELECT series_key, problem_key, node, node_id, device_id, device_name, device_model, "
      "workload, backend, platform, variant, precision, params_id, variant_revision, "
      "harness_revision, "
      "metric, unit, direction, run_count, newest_seq, newest_result_id FROM series WHERE id = ?";
  Row row = query(connection, select, {id});
  row.executeStep();
  int column = 0;
  const auto next = [&] { return row.getColumn(column++); };
  return {.id = id,
          .series_key = next().getText(),
          .problem_key = next().getText(),
          .node = next().getText(),
          .node_id = next().getText(),
          .device_id = next().getText(),
          .device_name = next().getText(),
          .device_model = next().getText(),
          .workload = next().getText(),
          .backend = next().getText(),
          .platform = next().getText(),
          .variant = next().getText(),
          .precision = next().getText(),
          .params_id = next().getUInt(),
          .variant_revision = next().getUInt(),
          .harness_revision = next().getUInt(),
          .metric = next().getText(),
          .unit = next().getText(),
          .direction = static_cast<v1::Direction>(next().getInt()),
          .run_count = next().getInt64(),
          .newest_seq = next().getInt64(),
          .newest_result_id = next().getText()};
}

}  // namespace

void name_node(Connection& connection, const std::string& node_id, const std::string& name) {
  execute(connection, "INSERT OR IGNORE INTO node_names (name, node_id) VALUES (?, ?)",
          {name, node_id});
  execute(connection, "UPDATE series SET node = ?1 WHERE node_id = ?2 AND node != ?1",
          {name, node_id});
}

std::vector<History> SeriesStore::histories(const HistoryQuery& wanted) const {
  std::vector<History> found;
  database_.read([&](Connection& connection) {
    const ResultSearch search(connection, wanted.filter, wanted.spellings);
    const std::vector<std::optional<SeqRange>> ranges = search.ranges_by_series();
    found.reserve(static_cast<std::size_t>(
        std::ranges::count_if(ranges, [](const auto& range) { return range.has_value(); })));
    std::vector<Run> runs;
    std::size_t counted = 0;
    const std::function take = [&](const Run& run) {
      if (!wanted.suite_runs_only || has_trait(run, Trait::in_suite)) {
        runs.push_back(run);
        counted += has_trait(run, Trait::contended) ? 0 : 1;
      }
      return counted < wanted.most_runs;
    };
    for (std::int64_t id = 0; id < std::ssize(ranges); ++id) {
      runs.clear();
      counted = 0;
      if (const auto& range = ranges[static_cast<std::size_t>(id)]) {
        search.walk_history(id, *range, take);
      }
      if (runs.empty()) {
        continue;
      }
      if (Series series = load_series(connection, id); !series.series_key.empty()) {
        found.push_back({.series = std::move(series), .runs = {runs.rbegin(), runs.rend()}});
      }
    }
  });
  return found;
}

}  // namespace benchd::storage
