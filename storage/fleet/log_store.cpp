#include "storage/fleet/log_store.h"

#include "storage/db/sql.h"
#include "storage/files/digest.h"

namespace benchd::storage {
namespace {

// A hub may hold one batch from each of its nodes at once.
constexpr std::size_t log_batch_bytes = std::size_t{256} << 10;

// The row begins with the log's seq, id, kind and record.
v1::LogCursor place_in_log(const Row& row) {
  v1::LogCursor place;
  place.set_sequence(static_cast<std::uint64_t>(row.getColumn(0).getInt64()));
  place.set_id(row.getColumn(1).getString());
  if (row.getColumn(2).getString() == "job") {
    place.set_sha256(sha256(row.getColumn(3).getString()));
  }
  return place;
}

// These two return whether they came to the end.
bool read_own_records(Connection& connection, std::int64_t& after, v1::ReadLogResponse& batch) {
  Row row = query(connection,
                  "SELECT l.seq, l.id, l.kind, l.record, s.record, o.text FROM log l "
                  "LEFT JOIN result_samples s ON s.seq = l.seq "
                  "LEFT JOIN jobs j ON l.kind = 'job' AND j.id = l.id "
                  "LEFT JOIN job_output o ON o.job = j.seq "
                  "WHERE l.seq > ? AND l.node_id = (SELECT id FROM this_node) "
                  "AND l.kind != 'deleted' ORDER BY l.seq",
                  {after});
  for (std::size_t bytes = 0; row.executeStep();) {
    if (bytes >= log_batch_bytes) {
      return false;
    }
    v1::LogRecord& record = *batch.add_records();
    *record.mutable_place() = place_in_log(row);
    record.set_kind(row.getColumn(2).getString());
    // Two serialised messages, one after the other, read as their merger.
    record.set_record(row.getColumn(3).getString() + row.getColumn(4).getString());
    record.set_output(row.getColumn(5).getString());
    bytes += record.ByteSizeLong();
    after = row.getColumn(0).getInt64();
  }
  // Past the records of other nodes too, so that they are not scanned again.
  after = connection.execAndGet("SELECT max(seq) FROM log").getInt64();
  return true;
}

bool read_open_jobs(Connection& connection, std::int64_t& after, v1::ReadLogResponse& batch) {
  Row row = query(connection,
                  "SELECT e.rowid, j.record FROM job_events e CROSS JOIN jobs j ON j.seq = e.job "
                  "WHERE e.rowid > ? AND e.result IS NULL AND j.state IN (?, ?) "
                  "AND j.node_id = (SELECT id FROM this_node) ORDER BY e.rowid",
                  {after, std::int64_t{v1::JOB_STATE_QUEUED}, std::int64_t{v1::JOB_STATE_RUNNING}});
  for (std::size_t bytes = 0; row.executeStep();) {
    if (bytes >= log_batch_bytes) {
      return false;
    }
    batch.add_open_jobs(row.getColumn(1).getString());
    bytes += batch.open_jobs().rbegin()->size();
    after = row.getColumn(0).getInt64();
  }
  after = connection.execAndGet("SELECT max(rowid) FROM job_events").getInt64();
  return true;
}

// The event before the first one of any job that has not ended.
std::int64_t start_of_open_jobs(Connection& connection) {
  Row row = query(connection,
                  "SELECT coalesce(min(e.rowid) - 1, (SELECT max(rowid) FROM job_events)) "
                  "FROM jobs j CROSS JOIN job_events e ON e.job = j.seq AND e.sequence = 1 "
                  "WHERE j.state IN (?, ?)",
                  {std::int64_t{v1::JOB_STATE_QUEUED}, std::int64_t{v1::JOB_STATE_RUNNING}});
  row.executeStep();
  return row.getColumn(0).getInt64();
}

}  // namespace

LogPosition LogStore::find(const v1::LogCursor& cursor) const {
  LogPosition position;
  database_.read([&](Connection& connection) {
    const auto sequence = static_cast<std::int64_t>(cursor.sequence());
    Row row = query(connection, "SELECT seq, id, kind, record FROM log WHERE seq = ? AND id = ?",
                    {sequence, cursor.id()});
    if (row.executeStep() &&
        (cursor.sha256().empty() || cursor.sha256() == place_in_log(row).sha256())) {
      position.record = sequence;
    }
    position.job_event = start_of_open_jobs(connection);
  });
  return position;
}

void LogStore::read(LogPosition& position, v1::ReadLogResponse& batch) const {
  // In one transaction, so that every job is either open or in the log.
  database_.read([&](Connection& connection) {
    batch.set_caught_up(read_own_records(connection, position.record, batch) &&
                        read_open_jobs(connection, position.job_event, batch));
  });
}

}  // namespace benchd::storage
