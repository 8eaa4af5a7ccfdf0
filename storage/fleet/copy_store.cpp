#include "storage/fleet/copy_store.h"

#include <google/protobuf/util/time_util.h>
#include <sqlite3.h>

#include <algorithm>
#include <map>
#include <optional>

#include "benchd/v1/fleet.pb.h"
#include "common/error.h"
#include "storage/db/sql.h"
#include "storage/jobs/job_store.h"
#include "storage/results/record_store.h"
#include "storage/results/upgrade.h"

namespace benchd::storage {
namespace {

// Anything larger could not be sent on to a client.
constexpr std::size_t max_copied_bytes = std::size_t{3} << 20;

// Whether it can be found by a prefix, and shown as it is.
bool is_sound_id(const std::string& id) {
  return !id.empty() && id.size() <= 128 &&
         id.find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz-") == std::string::npos;
}

// Any other would keep a whole listing from being printed as JSON.
bool is_sound_time(const google::protobuf::Timestamp& time) {
  using google::protobuf::util::TimeUtil;
  return time.seconds() >= TimeUtil::kTimestampMinSeconds &&
         time.seconds() <= TimeUtil::kTimestampMaxSeconds && time.nanos() >= 0 &&
         time.nanos() < 1'000'000'000;
}

bool has_sound_times(const v1::Result& result) { return is_sound_time(result.started_at()); }

bool has_sound_times(const v1::Job& job) {
  return is_sound_time(job.submitted_at()) && is_sound_time(job.started_at()) &&
         is_sound_time(job.finished_at());
}

bool has_sound_times(const v1::ResultDeletion& deletion) {
  return is_sound_time(deletion.deleted_at()) &&
         std::ranges::all_of(deletion.groups(), [](const v1::ResultGroup& group) {
           return is_sound_time(group.first_started_at()) && is_sound_time(group.last_started_at());
         });
}

bool has_sound_times(const v1::ResultRetagging& retagging) {
  return is_sound_time(retagging.tagged_at());
}

std::optional<std::string> node_with(Connection& connection, std::string_view table,
                                     const std::string& id) {
  Row row = query(connection, fmt::format("SELECT node_id FROM {} WHERE id = ?", table), {id});
  return row.executeStep() ? std::optional(row.getColumn(0).getString()) : std::nullopt;
}

std::string present_name(Connection& connection, const std::string& node_id) {
  v1::FleetNode node;
  if (Row row = query(connection, "SELECT record FROM fleet_nodes WHERE id = ?", {node_id});
      row.executeStep()) {
    merge_column(row, 0, node);
  }
  return node.name();
}

bool is_name_of_others(Connection& connection, const std::string& name,
                       const std::string& node_id) {
  return query(connection,
               "SELECT 1 FROM node_names WHERE name = ? GROUP BY name HAVING sum(node_id = ?) = 0",
               {name, node_id})
      .executeStep();
}

// Numbered as on the node, so that a watch that began there can go on here.
void rebuild_events(Connection& connection, std::int64_t seq, const v1::Job& job) {
  execute(connection, "DELETE FROM job_events WHERE job = ?", {seq});
  std::int64_t count = 0;
  const auto add_state = [&](const v1::Job& state) {
    execute(connection, "INSERT INTO job_events (job, sequence, state) VALUES (?, ?, ?)",
            {seq, ++count, &state});
  };
  v1::Job earlier = job;
  earlier.clear_started_at();
  earlier.clear_finished_at();
  earlier.clear_result_count();
  earlier.clear_error();
  earlier.set_state(v1::JOB_STATE_QUEUED);
  add_state(earlier);
  if (job.has_started_at()) {
    earlier.set_state(v1::JOB_STATE_RUNNING);
    *earlier.mutable_started_at() = job.started_at();
    add_state(earlier);
  }
  count += query(connection,
                 "INSERT INTO job_events (job, sequence, result) "
                 "SELECT ?, ? + row_number() OVER (ORDER BY seq), seq FROM results "
                 "WHERE job_id = ?",
                 {seq, count, job.id()})
               .exec();
  add_state(job);
  execute(connection, "UPDATE jobs SET event_count = ? WHERE seq = ?", {count, seq});
}

void recount_results(Connection& connection, const std::string& job_id) {
  execute(connection,
          "UPDATE jobs SET result_count = (SELECT count(*) FROM results WHERE job_id = ?1) "
          "WHERE id = ?1",
          {job_id});
}

// Returns its row.
std::int64_t store_copied_job(Connection& connection, const v1::Job& job) {
  execute(connection,
          "INSERT INTO jobs (id, node_id, node, state, workload, submitted_by, request_id, record) "
          "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) "
          "ON CONFLICT (id) DO UPDATE SET state = ?4, record = ?8, event_count = 0",
          {job.id(), job.node_id(), job.node(), std::int64_t{job.state()}, job.workload(),
           job.submitted_by(), job.request_id(), &job});
  Row row = query(connection, "SELECT seq FROM jobs WHERE id = ?", {job.id()});
  row.executeStep();
  const std::int64_t seq = row.getColumn(0).getInt64();
  recount_results(connection, job.id());
  if (has_ended(job)) {
    rebuild_events(connection, seq, job);
  }
  return seq;
}

// Takes one node's records into a transaction. It refuses one, before any of it is written, by
// throwing an Error of invalid input.
class RecordCopier {
 public:
  RecordCopier(Connection& connection, const std::string& node_id)
      : connection_(connection), node_id_(node_id), name_(present_name(connection, node_id)) {}

  // Returns whether it is new and of an unknown kind.
  bool take(const v1::LogRecord& record) {
    if (record.kind() == "result") {
      take_result(parse<v1::Result>(record.record()));
    } else if (record.kind() == "job") {
      take_ended_job(record);
    } else if (record.kind() == "deletion") {
      // A node that is short of room takes nothing away from its hub.
      if (const auto deletion = parse<v1::ResultDeletion>(record.record());
          !deletion.by_retention()) {
        take_change(deletion);
      }
    } else if (record.kind() == "retagging") {
      take_change(parse<v1::ResultRetagging>(record.record()));
    } else {
      return keep_for_a_later_release(record);
    }
    return false;
  }

  void take_open_job(const std::string& bytes) {
    const auto job = parse_job(bytes);
    check_job_is_own(job.id());
    if (has_ended(job)) {
      fail(ErrorKind::invalid_input, "it is given as open, but has ended");
    }
    if (is_new(job.id())) {
      store_copied_job(connection_, job);
    }
  }

  void finish() {
    for (const std::string& id : jobs_with_new_results_) {
      recount_results(connection_, id);
    }
  }

 private:
  [[nodiscard]] v1::Job parse_job(const std::string& bytes) const {
    auto job = parse<v1::Job>(bytes);
    upgrade(job);
    return job;
  }

  // Fields that this release does not know are kept.
  template <typename Record>
  [[nodiscard]] Record parse(const std::string& bytes) const {
    Record record;
    if (bytes.size() > max_copied_bytes || !record.ParseFromString(bytes) ||
        !is_sound_id(record.id()) || !has_sound_times(record)) {
      fail(ErrorKind::invalid_input, "it is malformed");
    }
    if (record.node_id() != node_id_) {
      fail(ErrorKind::invalid_input, "it claims to be from another node");
    }
    // Not refused, for the node may truly have had that name before it joined.
    if (record.node() != name_ && is_name_of_others(connection_, record.node(), node_id_)) {
      record.set_node(name_);
    }
    return record;
  }

  [[nodiscard]] bool is_new(const std::string& id) const {
    const auto holder = node_with(connection_, "log", id);
    if (holder.value_or(node_id_) != node_id_) {
      fail(ErrorKind::invalid_input, "a record of another node has its id");
    }
    return !holder;
  }

  void check_job_is_own(const std::string& id) const {
    if (!jobs_with_new_results_.contains(id) &&
        node_with(connection_, "jobs", id).value_or(node_id_) != node_id_) {
      fail(ErrorKind::invalid_input, "it names a job of another node");
    }
  }

  void take_result(v1::Result result) {
    check_job_is_own(result.job_id());
    if (!result.overrides_deletion().empty() && !is_new(result.id()) &&
        deletion_of(connection_, result.id()) == result.overrides_deletion()) {
      forget_deletion_of(connection_, result.id());
    }
    if (is_new(result.id())) {
      jobs_with_new_results_.insert(result.job_id());
      append_result(connection_, std::move(result));
    }
  }

  void take_change(const auto& change) {
    if (is_new(change.id())) {
      append_change(connection_, change, node_id_);
    }
  }

  // Returns whether it is new.
  bool keep_for_a_later_release(const v1::LogRecord& record) {
    const std::string& id = record.place().id();
    if (!is_sound_id(id) || record.kind() == "deleted") {
      fail(ErrorKind::invalid_input, "it is malformed");
    }
    if (!is_new(id)) {
      return false;
    }
    append_to_log(connection_, record.kind(), id, node_id_, blob_of(record.record()));
    return true;
  }

  void take_ended_job(const v1::LogRecord& record) {
    const auto job = parse_job(record.record());
    check_job_is_own(job.id());
    if (!has_ended(job) || record.output().size() > max_copied_bytes) {
      fail(ErrorKind::invalid_input, "it is malformed");
    }
    if (is_new(job.id())) {
      append_to_log(connection_, "job", job.id(), node_id_, job);
      execute(connection_, "REPLACE INTO job_output (job, text) VALUES (?, ?)",
              {store_copied_job(connection_, job), record.output()});
    }
  }

  Connection& connection_;
  const std::string& node_id_;
  std::string name_;
  std::set<std::string> jobs_with_new_results_;
};

CopyProgress load_progress(Connection& connection, const std::string& node_id) {
  CopyProgress progress;
  Row row =
      query(connection,
            "SELECT cursor, refused, last_refusal, unknown FROM copy_progress WHERE node_id = ?",
            {node_id});
  if (row.executeStep()) {
    merge_column(row, 0, progress.cursor);
    progress.refused = static_cast<std::uint64_t>(row.getColumn(1).getInt64());
    progress.last_refusal = row.getColumn(2).getString();
    progress.unknown = row.getColumn(3).getInt64();
  }
  return progress;
}

// A record that broke one of the database's rules when part of it had been written.
struct UnstorableRecord : std::exception {
  explicit UnstorableRecord(const v1::LogRecord& which) : record(&which) {}
  const v1::LogRecord* record;
};

CopyProgress copy_batch(Connection& connection, const std::string& node_id,
                        const v1::ReadLogResponse& batch,
                        const std::set<const v1::LogRecord*>& unstorable) {
  CopyProgress progress = load_progress(connection, node_id);
  if (batch.starts_over()) {
    progress = {.unknown = progress.unknown};
  }
  const auto unless_refused = [&](const std::string& what, const auto& take) {
    try {
      take();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid_input) {
        throw;
      }
      ++progress.refused;
      progress.last_refusal = fmt::format("{}: {}", what, error.what());
    }
  };
  RecordCopier copier(connection, node_id);
  for (const v1::LogRecord& record : batch.records()) {
    try {
      unless_refused(fmt::format("record {}", record.place().sequence()), [&] {
        if (unstorable.contains(&record)) {
          fail(ErrorKind::invalid_input, "it cannot be stored");
        }
        progress.unknown += copier.take(record) ? 1 : 0;
      });
    } catch (const SQLite::Exception& error) {
      if (error.getErrorCode() != SQLITE_CONSTRAINT) {
        throw;
      }
      throw UnstorableRecord(record);
    }
    progress.cursor = record.place();
  }
  for (const std::string& job : batch.open_jobs()) {
    unless_refused("an open job", [&] { copier.take_open_job(job); });
  }
  copier.finish();
  execute(connection,
          "REPLACE INTO copy_progress (node_id, cursor, copied_at_s, refused, last_refusal, "
          "unknown) VALUES (?, ?, strftime('%s'), ?, ?, ?)",
          {node_id, &progress.cursor, static_cast<std::int64_t>(progress.refused),
           progress.last_refusal, progress.unknown});
  return progress;
}

}  // namespace

CopyProgress CopyStore::progress(const std::string& node_id) const {
  CopyProgress progress;
  database_.read([&](Connection& connection) { progress = load_progress(connection, node_id); });
  return progress;
}

CopyProgress CopyStore::copy(const std::string& node_id, const v1::ReadLogResponse& batch) {
  std::set<const v1::LogRecord*> unstorable;
  while (true) {
    try {
      CopyProgress progress;
      database_.write([&](Connection& connection) {
        progress = copy_batch(connection, node_id, batch, unstorable);
      });
      return progress;
    } catch (const UnstorableRecord& failure) {
      unstorable.insert(failure.record);
    }
  }
}

void CopyStore::expect_jobs(const std::string& node_id, const std::vector<v1::Job>& jobs) {
  database_.write([&](Connection& connection) {
    RecordCopier copier(connection, node_id);
    for (v1::Job job : jobs) {
      if (node_with(connection, "jobs", job.id()) == node_id) {
        continue;
      }
      // Here a job ends only through the log, when its results have all come.
      if (has_ended(job)) {
        job.set_state(v1::JOB_STATE_RUNNING);
      }
      job.clear_jobs_ahead();
      copier.take_open_job(job.SerializeAsString());
    }
  });
}

std::set<std::string> CopyStore::open_jobs(const std::string& node_id) const {
  std::set<std::string> ids;
  database_.read([&](Connection& connection) {
    Row row =
        query(connection, "SELECT id FROM jobs WHERE state IN (?, ?) AND node_id = ?",
              {std::int64_t{v1::JOB_STATE_QUEUED}, std::int64_t{v1::JOB_STATE_RUNNING}, node_id});
    while (row.executeStep()) {
      ids.insert(row.getColumn(0).getString());
    }
  });
  return ids;
}

void CopyStore::give_up_jobs(const std::set<std::string>& ids, const std::string& reason) {
  if (ids.empty()) {
    return;
  }
  database_.write([&](Connection& connection) {
    for (const std::string& id : ids) {
      v1::Job job;
      if (Row row = query(connection, "SELECT record FROM jobs WHERE id = ?", {id});
          row.executeStep()) {
        merge_column(row, 0, job);
      }
      if (!has_ended(job)) {
        job.set_state(v1::JOB_STATE_INTERRUPTED);
        job.set_error(reason);
        store_copied_job(connection, job);
      }
    }
  });
}

}  // namespace benchd::storage
