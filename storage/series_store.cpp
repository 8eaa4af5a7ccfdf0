#include "storage/series_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>

#include "common/halves.h"
#include "storage/result_search.h"
#include "storage/sql.h"

namespace benchd::storage {
namespace {

constexpr std::string_view series_columns =
    "id, series_key, problem_key, node, node_id, device_id, device_name, device_model, workload, "
    "backend, platform, variant, precision, params_id, variant_revision, harness_revision, metric, "
    "unit, direction, run_count, newest_seq, newest_result_id";

Series read_series(const Row& row) {
  int column = 0;
  const auto next = [&] { return row.getColumn(column++); };
  return {.id = next().getInt64(),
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

struct SeriesSpan {
  std::int64_t id = 0;
  SeqRange matches;
};

// In order of id. The log is only appended to, so later transactions find the same in these spans.
std::vector<SeriesSpan> find_spans(Database& database, const HistoryQuery& wanted) {
  std::size_t log_end = 0;
  database.read([&](Connection& connection) {
    log_end =
        static_cast<std::size_t>(connection.execAndGet("SELECT max(seq) FROM log").getInt64()) + 1;
  });
  std::vector<std::optional<SeqRange>> earlier;
  std::vector<std::optional<SeqRange>> later;
  in_halves(log_end, [&](std::size_t begin, std::size_t end) {
    database.read([&](Connection& connection) {
      (end == log_end ? later : earlier) =
          ResultSearch(connection, wanted.filter, wanted.spellings)
              .ranges_by_series({.first = static_cast<std::int64_t>(begin),
                                 .last = static_cast<std::int64_t>(end) - 1});
    });
  });
  earlier.resize(std::max(earlier.size(), later.size()));
  later.resize(earlier.size());
  std::vector<SeriesSpan> spans;
  for (std::size_t id = 0; id < earlier.size(); ++id) {
    const std::optional<SeqRange>& first = earlier[id] ? earlier[id] : later[id];
    const std::optional<SeqRange>& last = later[id] ? later[id] : earlier[id];
    if (first && last) {
      spans.push_back({.id = static_cast<std::int64_t>(id),
                       .matches = {.first = first->first, .last = last->last}});
    }
  }
  return spans;
}

// Oldest first.
std::vector<Run> load_runs(const ResultSearch& search, const SeriesSpan& span,
                           const HistoryQuery& wanted, std::vector<Run>& scratch) {
  scratch.clear();
  std::size_t counted = 0;
  const auto take = [&](const Run& run) {
    if (!wanted.suite_runs_only || has_trait(run, Trait::in_suite)) {
      scratch.push_back(run);
      counted += has_trait(run, Trait::contended) ? 0 : 1;
    }
    return counted < wanted.most_runs;
  };
  search.walk_history(span.id, span.matches, std::ref(take));
  return {scratch.rbegin(), scratch.rend()};
}

// Fills in one history for each span.
void load_histories(Connection& connection, const HistoryQuery& wanted,
                    std::span<const SeriesSpan> spans, std::span<History> histories) {
  const ResultSearch search(connection, wanted.filter, wanted.spellings);
  std::vector<std::int64_t> ids(spans.size());
  std::ranges::transform(spans, ids.begin(), &SeriesSpan::id);
  // One statement for all, since each run of it allocates a buffer for every column.
  Row row = query(connection,
                  fmt::format("SELECT {} FROM series WHERE id IN (SELECT value FROM json_each(?)) "
                              "ORDER BY id",
                              series_columns),
                  {fmt::format("[{}]", fmt::join(ids, ","))});
  std::vector<Run> scratch;
  for (std::size_t i = 0; i < spans.size() && row.executeStep(); ++i) {
    histories[i] = {.series = read_series(row),
                    .runs = load_runs(search, spans[i], wanted, scratch)};
  }
}

}  // namespace

void name_node(Connection& connection, const std::string& node_id, const std::string& name) {
  execute(connection, "INSERT OR IGNORE INTO node_names (name, node_id) VALUES (?, ?)",
          {name, node_id});
  execute(connection, "UPDATE series SET node = ?1 WHERE node_id = ?2 AND node != ?1",
          {name, node_id});
}

std::vector<History> SeriesStore::histories(const HistoryQuery& wanted) const {
  const std::vector<SeriesSpan> spans = find_spans(database_, wanted);
  std::vector<History> found(spans.size());
  in_halves(spans.size(), [&](std::size_t begin, std::size_t end) {
    database_.read([&](Connection& connection) {
      load_histories(connection, wanted, std::span(spans).subspan(begin, end - begin),
                     std::span(found).subspan(begin, end - begin));
    });
  });
  std::erase_if(found, [](const History& history) {
    return history.runs.empty() || history.series.series_key.empty();
  });
  return found;
}

}  // namespace benchd::storage
