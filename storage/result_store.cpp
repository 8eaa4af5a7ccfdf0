#include "storage/result_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "storage/roofline_store.h"
#include "storage/sql.h"

namespace benchd::storage {
namespace {

using Labels = google::protobuf::Map<std::string, std::string>;

std::int64_t microseconds(const google::protobuf::Timestamp& time) {
  constexpr std::int64_t far_s = 1'000'000'000'000;  // keeps the product in range
  return std::clamp(time.seconds(), -far_s, far_s) * 1'000'000 + time.nanos() / 1000;
}

void index_labels(Connection& connection, std::int64_t seq, const std::string& kind,
                  const Labels& labels) {
  for (const auto& [name, value] : labels) {
    Row label = query(connection,
                      "INSERT INTO labels (kind, name, value, uses) VALUES (?, ?, ?, 1) "
                      "ON CONFLICT (kind, name, value) DO UPDATE SET uses = uses + 1 RETURNING id",
                      {kind, name, value});
    label.executeStep();
    execute(connection, "INSERT INTO result_labels (label, seq) VALUES (?, ?)",
            {label.getColumn(0).getInt64(), seq});
  }
}

// The labels of which a result must carry one.
struct LabelChoice {
  std::vector<std::int64_t> ids;
  std::int64_t uses = 0;
};

LabelChoice find_labels(Connection& connection, const std::string& kind, const std::string& name,
                        const std::vector<std::string>& values) {
  LabelChoice choice;
  for (const std::string& value : values) {
    // A parameter that names a file is a SHA-256, which people give the start of.
    const bool may_be_hash = kind == "param" && value.size() >= 8;
    Row row =
        query(connection,
              "SELECT id, uses FROM labels WHERE kind = ?1 AND name = ?2 AND value BETWEEN ?3 "
              "AND ?4 AND (value = ?3 OR length(value) = 64)",
              {kind, name, value, may_be_hash ? value + "g" : value});
    while (row.executeStep()) {
      choice.ids.push_back(row.getColumn(0).getInt64());
      choice.uses += row.getColumn(1).getInt64();
    }
  }
  return choice;
}

// The rarest first.
std::vector<LabelChoice> label_choices(Connection& connection, const v1::ResultFilter& filter,
                                       const Spellings& spellings) {
  std::vector<LabelChoice> choices;
  for (const auto& [name, value] : filter.params()) {
    choices.push_back(find_labels(connection, "param", name, spellings(value)));
  }
  for (const auto& [name, value] : filter.tags()) {
    choices.push_back(find_labels(connection, "tag", name, {value}));
  }
  std::ranges::sort(choices, {}, &LabelChoice::uses);
  return choices;
}

void add_device_condition(Conditions& conditions, const std::string& device) {
  if (device == "gpu") {
    conditions.add("device_name GLOB 'gpu:*'", {});
  } else if (device == "cpu" || device.starts_with("gpu:")) {
    conditions.add_equal("device_name", device);
  } else if (!device.empty() && device != "all") {
    conditions.add_prefix("device_id", device);
  }
}

bool has_narrow_key(const v1::ResultFilter& filter) {
  return !filter.job_id().empty() || !filter.series_key().empty() || !filter.problem_key().empty();
}

Conditions column_conditions(const v1::ResultFilter& filter) {
  Conditions conditions;
  conditions.add_equal("job_id", filter.job_id());
  conditions.add_equal("series_key", filter.series_key());
  conditions.add_equal("problem_key", filter.problem_key());
  // A unary plus keeps SQLite from choosing this index over a far narrower one.
  conditions.add_equal(has_narrow_key(filter) ? "+workload" : "workload", filter.workload());
  conditions.add_equal("backend", filter.backend());
  conditions.add_equal("platform", filter.platform());
  conditions.add_equal("variant", filter.variant());
  add_device_condition(conditions, filter.device());
  if (!filter.node().empty()) {
    conditions.add("? IN (node, node_id)", {filter.node()});
  }
  if (filter.status() != v1::RESULT_STATUS_UNSPECIFIED) {
    conditions.add("status = ?", {std::int64_t{filter.status()}});
  }
  if (filter.has_since()) {
    conditions.add("started_at_us >= ?", {microseconds(filter.since())});
  }
  if (filter.has_until()) {
    conditions.add("started_at_us < ?", {microseconds(filter.until())});
  }
  return conditions;
}

struct ResultSearch {
  std::string select = "SELECT r.seq FROM results r";
  std::string order_column = "r.seq";
  Conditions conditions;
};

// Without a narrow key, it walks the results of the rarest label and tests the rest on each.
ResultSearch plan_search(const v1::ResultFilter& filter, std::span<const LabelChoice> labels) {
  ResultSearch search{.conditions = column_conditions(filter)};
  if (!labels.empty() && !has_narrow_key(filter)) {
    search.select = "SELECT l.seq FROM result_labels l CROSS JOIN results r ON r.seq = l.seq";
    search.order_column = "l.seq";
    search.conditions.add(fmt::format("l.label IN ({})", fmt::join(labels.front().ids, ",")), {});
    labels = labels.subspan(1);
  }
  for (const LabelChoice& choice : labels) {
    search.conditions.add(
        fmt::format("EXISTS (SELECT 1 FROM result_labels WHERE label IN ({}) AND seq = r.seq)",
                    fmt::join(choice.ids, ",")),
        {});
  }
  return search;
}

constexpr const char* select_result = "SELECT record FROM log WHERE seq = ?";
constexpr const char* select_result_with_samples =
    "SELECT l.record, s.record FROM log l LEFT JOIN result_samples s USING (seq) WHERE seq = ?";

// `select` is one of the two statements above.
v1::Result run_select(Row& select, std::int64_t seq) {
  select.reset();
  select.bind(1, seq);
  select.executeStep();
  v1::Result result;
  for (int column = 0; column < select.getColumnCount(); ++column) {
    merge_column(select, column, result);
  }
  return result;
}

}  // namespace

std::int64_t append_result(Connection& connection, v1::Result result) {
  v1::Result samples;
  samples.set_allocated_samples(result.release_samples());
  samples.set_allocated_trace(result.release_trace());

  const std::int64_t seq =
      append_to_log(connection, "result", result.id(), result.node_id(), result);
  execute(connection,
          "INSERT INTO results (seq, job_id, node, node_id, device_id, device_name, workload, "
          "backend, platform, variant, status, started_at_us, problem_key, series_key) "
          "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          {seq, result.job_id(), result.node(), result.node_id(), result.device().id(),
           result.device().name(), result.workload(), result.backend(), result.platform(),
           result.variant(), std::int64_t{result.status()}, microseconds(result.started_at()),
           result.problem_key(), result.series_key()});
  if (samples.has_samples() || samples.has_trace()) {
    execute(connection, "INSERT INTO result_samples (seq, record) VALUES (?, ?)", {seq, &samples});
  }
  index_labels(connection, seq, "param", result.params());
  index_labels(connection, seq, "tag", result.tags());
  index_ceiling_probe(connection, result);
  return seq;
}

v1::Result load_result(Connection& connection, std::int64_t seq, bool with_samples) {
  Row select(connection, with_samples ? select_result_with_samples : select_result);
  return run_select(select, seq);
}

v1::Result ResultStore::get(const std::string& id_or_prefix) const {
  v1::Result result;
  database_.read([&](Connection& connection) {
    const std::string id = resolve_prefix(connection, "SELECT id FROM log WHERE kind = 'result'",
                                          "result", id_or_prefix);
    Row row = query(connection, "SELECT seq FROM log WHERE id = ?", {id});
    row.executeStep();
    result = load_result(connection, row.getColumn(0).getInt64(), true);
  });
  return result;
}

v1::QueryResultsResponse ResultStore::find(const v1::QueryResultsRequest& request,
                                           const Spellings& spellings) const {
  v1::QueryResultsResponse response;
  database_.read([&](Connection& connection) {
    const auto labels = label_choices(connection, request.filter(), spellings);
    if (!labels.empty() && labels.front().ids.empty()) {
      return;
    }
    const ResultSearch search = plan_search(request.filter(), labels);
    Row select(connection, request.include_samples() ? select_result_with_samples : select_result);
    response.set_next_page_token(read_page(
        connection, search.select, search.conditions, search.order_column,
        {request.page_size(), request.page_token(), request.oldest_first()}, [&](const Row& row) {
          v1::Result& result = *response.add_results();
          result = run_select(select, row.getColumn(0).getInt64());
          return result.ByteSizeLong();
        }));
  });
  return response;
}

}  // namespace benchd::storage
