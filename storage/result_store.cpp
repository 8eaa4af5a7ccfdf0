#include "storage/result_store.h"

#include <utility>

#include "common/error.h"
#include "storage/packed_result.h"
#include "storage/result_index.h"
#include "storage/result_records.h"
#include "storage/result_search.h"
#include "storage/sql.h"

namespace benchd::storage {
namespace {

// Returns whether there may be more. Batches keep the journal small, and a restart carries on.
bool index_older_results(Connection& connection) {
  constexpr std::int64_t batch = 5000;
  Row row = query(connection,
                  "SELECT seq FROM results WHERE seq > (SELECT ifnull(max(newest_seq), 0) FROM "
                  "series) ORDER BY seq LIMIT ?",
                  {batch});
  std::vector<std::int64_t> seqs;
  while (row.executeStep()) {
    seqs.push_back(row.getColumn(0).getInt64());
  }
  Outline outline(connection);
  for (const std::int64_t seq : seqs) {
    const v1::Result result = load_result(connection, seq, false);
    execute(connection, "UPDATE results SET request_id = ? WHERE seq = ?",
            {result.request_id(), seq});
    index_result(connection, seq, result, outline);
  }
  outline.flush();
  return !seqs.empty();
}

// Each column is a part of the Result.
Row select_result(Connection& connection, std::int64_t seq, bool with_samples) {
  static const std::string select = "SELECT record FROM log WHERE seq = ?";
  static const std::string select_with_samples =
      "SELECT l.record, s.record FROM log l LEFT JOIN result_samples s USING (seq) WHERE seq = ?";
  Row row = query(connection, with_samples ? select_with_samples : select, {seq});
  row.executeStep();
  return row;
}

void merge_result(Connection& connection, std::int64_t seq, bool with_samples, v1::Result& result) {
  const Row row = select_result(connection, seq, with_samples);
  for (int column = 0; column < row.getColumnCount(); ++column) {
    merge_column(row, column, result);
  }
}

std::string read_record(Connection& connection, std::int64_t seq, bool with_samples) {
  const Row row = select_result(connection, seq, with_samples);
  std::string record = row.getColumn(0).getString();
  if (with_samples) {
    record += row.getColumn(1).getString();
  }
  return record;
}

}  // namespace

std::int64_t append_result(Connection& connection, v1::Result result) {
  Outline outline(connection);
  const std::int64_t seq = append_packed(connection, pack_result(std::move(result)), outline);
  outline.flush();
  return seq;
}

bool is_logged(Connection& connection, const std::string& id) {
  return query(connection, "SELECT 1 FROM log WHERE id = ?", {id}).executeStep();
}

v1::Result load_result(Connection& connection, std::int64_t seq, bool with_samples) {
  v1::Result result;
  merge_result(connection, seq, with_samples, result);
  return result;
}

ResultStore::ResultStore(Database& database) : database_(database) {
  for (bool more = true; more;) {
    database_.write([&](Connection& connection) { more = index_older_results(connection); });
  }
}

v1::Result ResultStore::get(const std::string& id_or_prefix) const {
  v1::Result result;
  database_.read([&](Connection& connection) {
    const std::string id = resolve_prefix(connection, "SELECT id FROM log WHERE kind = 'result'",
                                          "result", id_or_prefix);
    Row row = query(connection, "SELECT seq FROM log WHERE id = ?", {id});
    row.executeStep();
    merge_result(connection, row.getColumn(0).getInt64(), true, result);
  });
  return result;
}

v1::Result ResultStore::at(std::int64_t seq) const {
  v1::Result result;
  database_.read([&](Connection& connection) { merge_result(connection, seq, false, result); });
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
  const RecordPage page = find_records(database_, request, spellings);
  v1::QueryResultsResponse response;
  response.set_next_page_token(page.next_page_token);
  for (const std::string& record : page.records) {
    *response.add_results() = decode_record(record);
  }
  return response;
}

RecordPage find_records(Database& database, const v1::QueryResultsRequest& request,
                        const Spellings& spellings) {
  const std::size_t size = page_size(request.page_size());
  const std::optional<std::int64_t> from = parse_page_token(request.page_token());
  RecordPage page;
  database.read([&](Connection& connection) {
    const ResultSearch search(connection, request.filter(), spellings);
    std::size_t bytes = 0;
    for (const std::int64_t seq : search.page(from, request.oldest_first(), size + 1)) {
      if (page.records.size() == size || bytes >= page_bytes) {
        page.next_page_token = std::to_string(seq);
        return;
      }
      page.records.push_back(read_record(connection, seq, request.include_samples()));
      bytes += page.records.back().size();
    }
  });
  return page;
}

v1::Result decode_record(const std::string& record) {
  v1::Result result;
  if (!result.ParseFromString(record)) {
    fail_on_damaged_record();
  }
  return result;
}

void fail_on_damaged_record() {
  fail(ErrorKind::internal, "the database benchd.db holds a damaged result; {}", damage_remedy);
}

bool has_stored_parameter(Database& database, const std::string& workload,
                          const std::string& name) {
  bool found = false;
  database.read([&](Connection& connection) {
    found = query(connection,
                  "SELECT 1 FROM labels p WHERE kind = 'param' AND name = ?1 AND (?2 = '' OR "
                  "EXISTS (SELECT 1 FROM labels WHERE kind = 'field' AND name = 'workload' AND "
                  "value = ?2 AND label_set = p.label_set))",
                  {name, workload})
                .executeStep();
  });
  return found;
}

}  // namespace benchd::storage
