#include "storage/results/series_store.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "common/os/halves.h"
#include "storage/results/known_nodes.h"
#include "storage/results/result_index.h"

namespace benchd::storage {
namespace {

// In order of id.
std::vector<History> find_series(Connection& connection, const ResultSearch& search) {
  const KnownNodes nodes = known_nodes(connection);
  Row row = query(connection,
                  "SELECT id, series_key, problem_key, node_id, device_id, device_name, "
                  "device_model, workload, backend, platform, variant, precision, params_id, "
                  "variant_revision, harness_revision, metric, unit, direction, newest_seq, "
                  "newest_result_id FROM series WHERE series_key != '' AND " +
                      search.on_series().sql() + " ORDER BY id",
                  search.on_series().values());
  std::vector<History> found;
  while (row.executeStep()) {
    int column = 0;
    const auto next = [&] { return row.getColumn(column++); };
    Series series{.id = next().getInt64(),
                  .series_key = next().getText(),
                  .problem_key = next().getText(),
                  .node_id = next().getString(),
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
                  .newest_seq = next().getInt64(),
                  .newest_result_id = next().getText()};
    if (const auto node = nodes.find(series.node_id); node != nodes.end()) {
      series.node = node->second.name;
      series.machine = node->second.machine;
      series.is_removed = node->second.is_removed;
    }
    found.push_back({.series = std::move(series)});
  }
  return found;
}

constexpr std::string_view run_columns =
    "series, seq, started_at_us, place, value, minimum, ecc_total, ecc_errors, traits, status, "
    "failure_cause, thermal_share, setup";
constexpr std::string_view figure_columns =
    ", work_per_j, flops_per_s, flops_per_byte, time_ci95_low, time_ci95_high";

Run read_run(const Row& row, bool with_figures) {
  int column = 1;
  const auto next = [&] { return row.getColumn(column++); };
  const auto real = [&] {
    const SQLite::Column cell = next();
    return cell.isNull() ? Run::absent : cell.getDouble();
  };
  const auto single = [&] { return static_cast<float>(next().getDouble()); };
  Run run{.seq = next().getInt64(),
          .started_at_us = next().getInt64(),
          .order = next().getInt64(),
          .value = real(),
          .minimum = real(),
          .uncorrected_ecc_errors_total = next().getInt(),
          .uncorrected_ecc_errors = static_cast<std::uint16_t>(next().getInt()),
          .traits = static_cast<std::uint16_t>(next().getInt()),
          .status = static_cast<v1::ResultStatus>(next().getInt()),
          .failure_cause = static_cast<v1::FailureCause>(next().getInt()),
          .thermal_share = single()};
  run.setup = next().getUInt();
  if (with_figures) {
    run.work_per_j = single();
    run.flops_per_s = single();
    run.flops_per_byte = single();
    run.time_ci95_low = single();
    run.time_ci95_high = single();
  }
  return run;
}

// The runs of these series: each series' together, the newest first.
Row select_runs(Connection& connection, const HistoryQuery& wanted,
                std::span<const History> histories) {
  Conditions matches = ResultSearch(connection, wanted.filter, wanted.spellings).on_runs();
  if (wanted.suite_runs_only) {
    matches.add(fmt::format("traits & {}", static_cast<int>(Trait::in_suite)), {});
  }
  std::vector<std::int64_t> ids;
  for (const History& history : histories) {
    ids.push_back(history.series.id);
  }
  Conditions all;
  all.add("s.id IN (SELECT value FROM json_each(?))", {fmt::format("[{}]", fmt::join(ids, ","))});
  all.add(matches);
  if (wanted.most_runs != HistoryQuery::all_runs) {
    all.add(fmt::format("place >= ifnull((SELECT place FROM runs WHERE series = s.id AND {} AND "
                        "NOT traits & {} ORDER BY place DESC LIMIT 1 OFFSET {}), -9e18)",
                        matches.sql(), static_cast<int>(Trait::contended), wanted.most_runs - 1),
            matches.values());
  }
  return query(connection,
               fmt::format("SELECT {}{} FROM series s CROSS JOIN runs ON series = s.id WHERE {} "
                           "ORDER BY s.id, place DESC, seq DESC",
                           run_columns, wanted.with_figures ? figure_columns : "", all.sql()),
               all.values());
}

void load_runs(Connection& connection, const HistoryQuery& wanted, std::span<History> histories) {
  Row row = select_runs(connection, wanted, histories);
  bool has_row = row.executeStep();
  std::vector<Run> newest_first;
  for (History& history : histories) {
    newest_first.clear();
    for (std::size_t counted = 0; has_row && row.getColumn(0).getInt64() == history.series.id;
         has_row = row.executeStep()) {
      if (counted < wanted.most_runs) {
        newest_first.push_back(read_run(row, wanted.with_figures));
        counted += has_trait(newest_first.back(), Trait::contended) ? 0 : 1;
      }
    }
    history.runs.assign(newest_first.rbegin(), newest_first.rend());
  }
}

}  // namespace

std::vector<History> SeriesStore::histories(const HistoryQuery& wanted) const {
  std::vector<History> found;
  database_.read([&](Connection& connection) {
    found = find_series(connection, ResultSearch(connection, wanted.filter, wanted.spellings));
  });
  in_halves(found.size(), [&](std::size_t begin, std::size_t end) {
    database_.read([&](Connection& connection) {
      load_runs(connection, wanted, std::span(found).subspan(begin, end - begin));
    });
  });
  std::erase_if(found, [](const History& history) { return history.runs.empty(); });
  return found;
}

std::unordered_map<std::int64_t, std::string> SeriesStore::labels(const HistoryQuery& wanted,
                                                                  const std::string& kind,
                                                                  const std::string& name) const {
  std::unordered_map<std::int64_t, std::string> by_set;
  std::unordered_map<std::int64_t, std::string> by_run;
  database_.read([&](Connection& connection) {
    for (Row row =
             query(connection, "SELECT label_set, value FROM labels WHERE kind = ? AND name = ?",
                   {kind, name});
         row.executeStep();) {
      by_set[row.getColumn(0).getInt64()] = row.getColumn(1).getString();
    }
    const ResultSearch search(connection, wanted.filter, wanted.spellings);
    Conditions all;
    all.add("series IN (SELECT id FROM series WHERE " + search.on_series().sql() + ")",
            search.on_series().values());
    all.add(search.on_runs());
    Row row = query(connection,
                    fmt::format("SELECT seq, {} FROM runs WHERE {}",
                                kind == "tag" ? "occasion" : "environment", all.sql()),
                    all.values());
    while (row.executeStep()) {
      if (const auto found = by_set.find(row.getColumn(1).getInt64()); found != by_set.end()) {
        by_run[row.getColumn(0).getInt64()] = found->second;
      }
    }
  });
  return by_run;
}

}  // namespace benchd::storage
