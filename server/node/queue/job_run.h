#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/base/text.h"
#include "server/node/devices/counters.h"
#include "server/node/queue/artifacts.h"
#include "server/node/queue/event_feed.h"
#include "server/node/queue/soak_so_far.h"
#include "server/node/workers/worker_process.h"
#include "storage/admin/storage.h"

namespace benchd::server {

// What running jobs takes. All of it outlives them.
struct RunContext {
  EventLoop& loop;
  const Config& config;
  storage::Storage& storage;
  EventFeed& feed;
  WorkerHost workers;
  // Called when a device may be gone.
  std::function<void()> probe_again;
  CounterBoard& counters;
};

inline constexpr const char* daemon_died = "the daemon died while it ran";

struct JobEnd {
  // In its last state, which is not stored yet.
  v1::Job job;
  std::optional<std::string> output;
  // Its last, if that is not stored either.
  std::optional<v1::Result> result;
};

// For the next daemon, should this one not live to store it. Returns whether it could.
bool keep_in_reserve(const storage::Reserve& reserve, const JobEnd& end);

JobEnd end_job(v1::Job job, v1::JobState state, const std::string& error);

// A running job. It starts workers one after another until every case has a stored result.
class JobRun : public std::enable_shared_from_this<JobRun> {
 public:
  struct Handlers {
    // Exactly once. If `stuck`, a killed worker is still there, and `on_gone` follows when it is
    // not.
    std::function<void(JobEnd, bool stuck)> on_end;
    std::function<void()> on_gone;
  };

  // `device` belongs to `catalog`. The locks must stay open until the end.
  JobRun(const RunContext& context, std::shared_ptr<const Catalog> catalog,
         const NodeDevice& device, v1::Job job, std::vector<int> locks, Handlers handlers);

  // Stores the job as running. If that throws, nothing has happened.
  void start();
  // Ends it early. The case in progress gets no result, unless it is a soak.
  void abort(v1::JobState state, const std::string& error,
             v1::FailureCause cause = v1::FAILURE_CAUSE_STOPPED);

  [[nodiscard]] const NodeDevice& device() const { return device_; }
  [[nodiscard]] std::string output() const { return output_.text(); }

 private:
  struct Verdict {
    v1::JobState state;
    std::string error;
    v1::FailureCause cause = v1::FAILURE_CAUSE_STOPPED;
  };

  [[nodiscard]] const storage::JobCase& case_at(std::uint32_t index) const;
  [[nodiscard]] const Route* route_of(std::uint32_t index) const;
  // The number of results is also the index of the current case.
  [[nodiscard]] std::uint32_t current() const { return job_.result_count(); }

  [[nodiscard]] Duration timeout() const;

  void continue_soon();
  void go_on();
  void start_worker(const Route& route);
  void on_event(const v1::WorkerEvent& event);
  void on_worker_end(const WorkerEnd& end);
  void publish(v1::JobEvent event);
  [[nodiscard]] v1::Result failure(const std::string& error, v1::FailureCause cause) const;
  void identify(v1::Result& result) const;
  void keep_soak(bool at_once);
  void record(v1::Result result);
  void count(const v1::Result& result);
  void store_result();
  void wait_for_storage(const std::string& cause);
  void note(const std::string& message);
  void finish(bool stuck);

  const RunContext& context_;
  std::shared_ptr<const Catalog> catalog_;
  const NodeDevice& device_;
  v1::Job job_;
  std::vector<storage::JobCase> cases_;
  std::map<std::string, std::vector<Route>> routes_by_backend_;
  std::vector<int> locks_;
  Handlers handlers_;

  std::shared_ptr<WorkerProcess> worker_;
  // The cases that the present worker was given.
  std::uint32_t batch_begin_ = 0;
  std::uint32_t batch_end_ = 0;
  bool case_started_ = false;
  google::protobuf::Timestamp case_started_at_;
  Artifacts artifacts_;
  SoakSoFar soak_;
  std::chrono::steady_clock::time_point keep_soak_at_;

  BoundedLog output_;
  std::size_t output_bytes_stored_ = 0;
  std::uint32_t last_sequence_ = 0;
  std::uint32_t bad_results_ = 0;
  bool a_case_failed_ = false;
  std::string first_error_;
  std::optional<Verdict> aborted_;
  Alarm deadline_;

  // The current case's, while the database cannot be written.
  std::optional<v1::Result> unstored_;
  bool waits_for_storage_ = true;
  std::string storage_failure_;
  Alarm store_again_;
};

}  // namespace benchd::server
