#include "storage/results/result_store.h"

#include <utility>

#include "storage/results/known_nodes.h"
#include "storage/results/result_index.h"
#include "storage/results/upgrade.h"

namespace benchd::storage {
namespace {

std::vector<std::string> read_texts(Database& database, const std::string& sql,
                                    const Values& values) {
  std::vector<std::string> texts;
  database.read([&](Connection& connection) {
    for (Row row = query(connection, sql, values); row.executeStep();) {
      texts.push_back(row.getColumn(0).getString());
    }
  });
  return texts;
}

}  // namespace

std::int64_t append_result(Connection& connection, v1::Result result, Arrival arrival) {
  upgrade(connection, result);
  place_among_its_node(connection, result, arrival);
  result.clear_roofline();
  result.clear_words();
  v1::Result samples;
  samples.set_allocated_samples(result.release_samples());
  samples.set_allocated_trace(result.release_trace());
  samples.set_allocated_timeline(result.release_timeline());
  const std::int64_t seq =
      append_to_log(connection, "result", result.id(), result.node_id(), result);
  index_result(connection, seq, result);
  if (samples.ByteSizeLong() > 0) {
    execute(connection, "INSERT INTO result_samples (seq, record) VALUES (?, ?)", {seq, &samples});
  }
  return seq;
}

bool is_logged(Connection& connection, const std::string& id) {
  return query(connection, "SELECT 1 FROM log WHERE id = ?", {id}).executeStep();
}

v1::Result load_result(Connection& connection, std::int64_t seq, bool with_samples) {
  Row row = query(connection,
                  with_samples ? "SELECT t.record, l.record, s.record FROM log l LEFT JOIN "
                                 "retagged_results t USING (seq) LEFT JOIN result_samples s "
                                 "USING (seq) WHERE seq = ?"
                               : "SELECT t.record, l.record FROM log l LEFT JOIN "
                                 "retagged_results t USING (seq) WHERE seq = ?",
                  {seq});
  row.executeStep();
  v1::Result result;
  for (int column = 1; column < row.getColumnCount(); ++column) {
    merge_column(row, column, result);
  }
  if (!row.isColumnNull(0)) {
    result.clear_tags();
    merge_column(row, 0, result);
  }
  // It is official here, whatever its node took it for.
  if (result.unofficial() &&
      query(connection, "SELECT 1 FROM vouched_jobs WHERE id = ?", {result.job_id()})
          .executeStep()) {
    result.clear_unofficial();
  }
  return result;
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

v1::Result ResultStore::at(std::int64_t seq) const {
  v1::Result result;
  database_.read([&](Connection& connection) { result = load_result(connection, seq, false); });
  return result;
}

std::string ResultStore::resolve_job(const std::string& id_or_prefix) const {
  std::string id;
  database_.read([&](Connection& connection) {
    id = resolve_prefix(connection,
                        "SELECT DISTINCT id FROM (SELECT id FROM jobs UNION ALL "
                        "SELECT job_id FROM results) WHERE 1",
                        "job", id_or_prefix);
  });
  return id;
}

v1::QueryResultsResponse ResultStore::find(const v1::QueryResultsRequest& request,
                                           const Spellings& spellings) const {
  const std::size_t size = page_size(request.page_size());
  const std::optional<std::int64_t> from = parse_page_token(request.page_token());
  v1::QueryResultsResponse response;
  database_.read([&](Connection& connection) {
    const ResultSearch search(connection, request.filter(), spellings);
    std::size_t bytes = 0;
    for (const std::int64_t seq : search.page(from, request.oldest_first(), size + 1)) {
      if (std::cmp_equal(response.results_size(), size) || bytes >= page_bytes) {
        response.set_next_page_token(std::to_string(seq));
        return;
      }
      v1::Result& result = *response.add_results();
      result = load_result(connection, seq, request.include_samples());
      bytes += result.ByteSizeLong();
    }
  });
  return response;
}

bool ResultStore::has_parameter(const std::string& workload, const std::string& name) const {
  bool found = false;
  database_.read([&](Connection& connection) {
    found = query(connection,
                  "SELECT 1 FROM labels p WHERE kind = 'param' AND name = ?1 AND (?2 = '' OR "
                  "EXISTS (SELECT 1 FROM labels WHERE kind = 'field' AND name = 'workload' AND "
                  "value = ?2 AND label_set = p.label_set))",
                  {name, workload})
                .executeStep();
  });
  return found;
}

bool ResultStore::has_label(const std::string& kind, const std::string& name) const {
  bool found = false;
  database_.read([&](Connection& connection) {
    found = query(connection, "SELECT 1 FROM labels WHERE kind = ? AND name = ?", {kind, name})
                .executeStep();
  });
  return found;
}

std::vector<std::string> ResultStore::values_of_field(const std::string& field) const {
  return read_texts(database_,
                    "SELECT DISTINCT value FROM labels WHERE kind = 'field' AND name = ? AND "
                    "value != '' ORDER BY value",
                    {field});
}

std::vector<std::string> ResultStore::tag_names() const {
  return read_texts(database_,
                    "SELECT name FROM (SELECT DISTINCT name FROM labels WHERE kind = 'tag') t "
                    "WHERE EXISTS (SELECT 1 FROM labels JOIN results ON occasion = label_set "
                    "WHERE kind = 'tag' AND name = t.name) ORDER BY name",
                    {});
}

}  // namespace benchd::storage
