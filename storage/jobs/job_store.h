#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "benchd/v1/service.pb.h"
#include "benchd/v1/worker.pb.h"
#include "storage/db/database.h"

namespace benchd::storage {

// It names no worker and no locator: those may have changed by the time it runs.
struct JobCase {
  std::string backend;
  v1::Case resolved;
  std::string platform;
};

struct NewJob {
  v1::Job job;
  // One repetition.
  std::vector<JobCase> cases;
};

struct Submission {
  std::vector<NewJob> jobs;
  std::vector<std::string> notes;
};

struct StoredJob {
  v1::Job job;
  std::uint32_t last_sequence = 0;
};

bool has_ended(const v1::Job& job);

// Jobs and their numbered events. Only `resolve` takes a prefix of an id.
class JobStore {
 public:
  explicit JobStore(Database& database) : database_(database) {}

  // Stores every job or none. Being queued is a job's first event.
  void add(const Submission& submission);
  // Each of these returns the number of the event it made, and replaces the job's stored output if
  // one is given. A job that has ended joins the log.
  std::uint32_t record_state(const v1::Job& job, const std::optional<std::string>& output = {});
  std::uint32_t record_result(const v1::Result& result,
                              const std::optional<std::string>& output = {});

  [[nodiscard]] std::string resolve(const std::string& id_or_prefix) const;
  [[nodiscard]] bool contains(const std::string& id) const;
  [[nodiscard]] StoredJob get(const std::string& id) const;
  [[nodiscard]] std::vector<JobCase> cases(const std::string& id) const;
  [[nodiscard]] std::string output(const std::string& id) const;
  // Some of the events from `first` to `last`, in order, beginning with `first`.
  [[nodiscard]] std::vector<v1::JobEvent> events(const std::string& id, std::uint32_t first,
                                                 std::uint32_t last) const;

  // These two pass over the jobs that a hub has copied.
  [[nodiscard]] std::optional<v1::SubmitJobsResponse> find_submission(
      const std::string& submitted_by, const std::string& request_id) const;
  // Oldest first.
  [[nodiscard]] std::vector<std::string> ids_in_state(v1::JobState state) const;
  [[nodiscard]] std::int64_t count_in_state(v1::JobState state) const;
  [[nodiscard]] v1::ListJobsResponse list(const v1::ListJobsRequest& request) const;

 private:
  Database& database_;
};

}  // namespace benchd::storage
