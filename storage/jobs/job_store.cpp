#include "storage/jobs/job_store.h"

#include <fmt/ranges.h>

#include <set>

#include "common/error.h"
#include "storage/db/sql.h"
#include "storage/results/result_store.h"

namespace benchd::storage {
namespace {

const std::string select_jobs = "SELECT seq, record, result_count, event_count FROM jobs";
// A hub keeps copies of its nodes' jobs in the same table.
const std::string is_own_job = "node_id = (SELECT id FROM this_node)";

// From a row of select_jobs.
v1::Job job_in_row(const Row& row) {
  v1::Job job;
  merge_column(row, 1, job);
  job.set_result_count(row.getColumn(2).getUInt());
  return job;
}

Row step_to_job(Row row, const std::string& id) {
  if (!row.executeStep()) {
    fail(ErrorKind::not_found, "there is no job '{:.64}'", id);
  }
  return row;
}

std::int64_t job_seq(Connection& connection, const std::string& id) {
  return step_to_job(query(connection, "SELECT seq FROM jobs WHERE id = ?", {id}), id)
      .getColumn(0)
      .getInt64();
}

// `column` is "state" or "result".
std::uint32_t add_event(Connection& connection, std::int64_t job, std::string_view column,
                        const Value& content) {
  Row counter = query(
      connection,
      "UPDATE jobs SET event_count = event_count + 1 WHERE seq = ? RETURNING event_count", {job});
  counter.executeStep();
  const std::uint32_t sequence = counter.getColumn(0).getUInt();
  execute(connection,
          fmt::format("INSERT INTO job_events (job, sequence, {}) VALUES (?, ?, ?)", column),
          {job, std::int64_t{sequence}, content});
  return sequence;
}

void store_output(Connection& connection, std::int64_t job,
                  const std::optional<std::string>& output) {
  if (output) {
    execute(connection, "REPLACE INTO job_output (job, text) VALUES (?, ?)", {job, *output});
  }
}

void insert_job(Connection& connection, const NewJob& added) {
  const v1::Job& job = added.job;
  execute(connection,
          "INSERT INTO jobs (id, node_id, node, state, workload, submitted_by, request_id, record) "
          "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
          {job.id(), job.node_id(), job.node(), std::int64_t{job.state()}, job.workload(),
           job.submitted_by(), job.request_id(), &job});
  const std::int64_t seq = connection.getLastInsertRowid();
  add_event(connection, seq, "state", &job);
  std::int64_t position = 0;
  for (const JobCase& one : added.cases) {
    execute(
        connection,
        "INSERT INTO job_cases (job, position, backend, platform, record) VALUES (?, ?, ?, ?, ?)",
        {seq, position++, one.backend, one.platform, &one.resolved});
  }
}

}  // namespace

bool has_ended(const v1::Job& job) {
  return job.state() != v1::JOB_STATE_QUEUED && job.state() != v1::JOB_STATE_RUNNING;
}

void JobStore::add(const Submission& submission) {
  database_.write([&](Connection& connection) {
    for (const NewJob& job : submission.jobs) {
      insert_job(connection, job);
    }
    const std::int64_t first_job = job_seq(connection, submission.jobs.at(0).job.id());
    std::int64_t position = 0;
    for (const std::string& note : submission.notes) {
      execute(connection,
              "INSERT INTO submission_notes (first_job, position, note) VALUES (?, ?, ?)",
              {first_job, position++, note});
    }
  });
}

std::uint32_t JobStore::record_state(const v1::Job& job, const std::optional<std::string>& output) {
  std::uint32_t sequence = 0;
  database_.write([&](Connection& connection) {
    const std::int64_t seq = job_seq(connection, job.id());
    execute(connection, "UPDATE jobs SET state = ?, record = ? WHERE seq = ?",
            {std::int64_t{job.state()}, &job, seq});
    sequence = add_event(connection, seq, "state", &job);
    store_output(connection, seq, output);
    if (has_ended(job)) {
      append_to_log(connection, "job", job.id(), job.node_id(), job);
      execute(connection, "DELETE FROM job_cases WHERE job = ?", {seq});
    }
  });
  return sequence;
}

std::uint32_t JobStore::record_result(const v1::Result& result,
                                      const std::optional<std::string>& output) {
  std::uint32_t sequence = 0;
  database_.write([&](Connection& connection) {
    const std::int64_t seq = job_seq(connection, result.job_id());
    execute(connection, "UPDATE jobs SET result_count = result_count + 1 WHERE seq = ?", {seq});
    sequence = add_event(connection, seq, "result", append_result(connection, result));
    store_output(connection, seq, output);
  });
  return sequence;
}

std::string JobStore::resolve(const std::string& id_or_prefix) const {
  std::string id;
  database_.read([&](Connection& connection) {
    id = resolve_prefix(connection, "SELECT id FROM jobs WHERE 1", "job", id_or_prefix);
  });
  return id;
}

bool JobStore::contains(const std::string& id) const {
  bool found = false;
  database_.read([&](Connection& connection) {
    found = query(connection, "SELECT 1 FROM jobs WHERE id = ?", {id}).executeStep();
  });
  return found;
}

StoredJob JobStore::get(const std::string& id) const {
  StoredJob stored;
  database_.read([&](Connection& connection) {
    const Row row = step_to_job(query(connection, select_jobs + " WHERE id = ?", {id}), id);
    stored = {job_in_row(row), row.getColumn(3).getUInt()};
  });
  return stored;
}

std::vector<JobCase> JobStore::cases(const std::string& id) const {
  std::vector<JobCase> found;
  database_.read([&](Connection& connection) {
    Row row =
        query(connection,
              "SELECT backend, record, platform FROM job_cases WHERE job = ? ORDER BY position",
              {job_seq(connection, id)});
    while (row.executeStep()) {
      found.push_back(
          {.backend = row.getColumn(0).getString(), .platform = row.getColumn(2).getString()});
      merge_column(row, 1, found.back().resolved);
    }
  });
  return found;
}

std::string JobStore::output(const std::string& id) const {
  std::string text;
  database_.read([&](Connection& connection) {
    Row row =
        query(connection, "SELECT text FROM job_output WHERE job = ?", {job_seq(connection, id)});
    if (row.executeStep()) {
      text = row.getColumn(0).getString();
    }
  });
  return text;
}

std::vector<v1::JobEvent> JobStore::events(const std::string& id, std::uint32_t first,
                                           std::uint32_t last) const {
  // What a stalled watcher holds on to.
  constexpr std::size_t batch_bytes = std::size_t{32} << 10;
  std::vector<v1::JobEvent> found;
  database_.read([&](Connection& connection) {
    Row row = query(connection,
                    "SELECT sequence, result, state FROM job_events "
                    "WHERE job = ? AND sequence BETWEEN ? AND ? ORDER BY sequence",
                    {job_seq(connection, id), std::int64_t{first}, std::int64_t{last}});
    for (std::size_t bytes = 0; bytes < batch_bytes && row.executeStep();) {
      v1::JobEvent& event = found.emplace_back();
      event.set_job_id(id);
      event.set_sequence(row.getColumn(0).getUInt());
      if (row.isColumnNull(1)) {
        merge_column(row, 2, *event.mutable_job());
      } else {
        *event.mutable_result() = load_result(connection, row.getColumn(1).getInt64(), true);
      }
      bytes += event.ByteSizeLong();
    }
  });
  return found;
}

std::optional<v1::SubmitJobsResponse> JobStore::find_submission(
    const std::string& submitted_by, const std::string& request_id) const {
  v1::SubmitJobsResponse response;
  database_.read([&](Connection& connection) {
    Row job = query(connection,
                    select_jobs + " WHERE request_id = ? AND submitted_by = ? AND " + is_own_job +
                        " ORDER BY seq",
                    {request_id, submitted_by});
    while (job.executeStep()) {
      *response.add_jobs() = job_in_row(job);
      Row note = query(connection,
                       "SELECT note FROM submission_notes WHERE first_job = ? ORDER BY position",
                       {job.getColumn(0).getInt64()});
      while (note.executeStep()) {
        response.add_notes(note.getColumn(0).getString());
      }
    }
  });
  return response.jobs().empty() ? std::nullopt : std::optional(std::move(response));
}

std::vector<std::string> JobStore::ids_in_state(v1::JobState state) const {
  std::vector<std::string> ids;
  database_.read([&](Connection& connection) {
    Row row =
        query(connection, "SELECT id FROM jobs WHERE state = ? AND " + is_own_job + " ORDER BY seq",
              {std::int64_t{state}});
    while (row.executeStep()) {
      ids.push_back(row.getColumn(0).getString());
    }
  });
  return ids;
}

std::int64_t JobStore::count_in_state(v1::JobState state) const {
  std::int64_t count = 0;
  database_.read([&](Connection& connection) {
    Row row = query(connection, "SELECT count(*) FROM jobs WHERE state = ?", {std::int64_t{state}});
    row.executeStep();
    count = row.getColumn(0).getInt64();
  });
  return count;
}

v1::ListJobsResponse JobStore::list(const v1::ListJobsRequest& request) const {
  Conditions conditions;
  conditions.add_equal("workload", request.workload());
  if (const std::string& user = request.submitted_by(); !user.empty()) {
    // On a node, a user of its hub goes by USER@HUB.
    conditions.add(
        fmt::format("submitted_by = ? OR (instr(submitted_by, ?) = 1 AND NOT {})", is_own_job),
        {user, user + "@"});
  }
  if (const std::string& nodes = request.node(); !nodes.empty() && nodes != "all") {
    conditions.add("instr(?, ',' || node || ',') OR instr(?, ',' || node_id || ',')",
                   {"," + nodes + ",", "," + nodes + ","});
  }
  if (!request.states().empty()) {
    const std::set<int> states(request.states().begin(), request.states().end());
    conditions.add(fmt::format("state IN ({})", fmt::join(states, ",")), {});
  }
  v1::ListJobsResponse response;
  database_.read([&](Connection& connection) {
    response.set_next_page_token(read_page(connection, select_jobs, conditions, "seq",
                                           {request.page_size(), request.page_token()},
                                           [&](const Row& row) {
                                             v1::Job& job = *response.add_jobs();
                                             job = job_in_row(row);
                                             return job.ByteSizeLong();
                                           }));
  });
  return response;
}

}  // namespace benchd::storage
