#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/base/event_loop.h"
#include "server/node/devices/host_locks.h"
#include "server/node/queue/job_run.h"
#include "server/node/queue/scheduler.h"

namespace benchd::server {

// Takes jobs from queued to ended, and stores each step before anyone hears of it. For the loop's
// thread only.
class Dispatcher {
 public:
  // Stores what the last daemon left in reserve, and marks as interrupted what was still running.
  Dispatcher(RunContext context, Activity& activity);

  // The first call takes up the stored queue, and nothing may be submitted or cancelled before it.
  // After a later one, running jobs keep the catalog that they started with.
  void open(std::shared_ptr<const Catalog> catalog);
  // Interrupts the running jobs, leaves the others queued, and calls back when that is stored.
  void stop(std::function<void()> on_stopped);

  // Throws if the queue cannot take that many more.
  void check_room(std::size_t jobs) const;
  void submit(const storage::Submission& submission);
  // The job ends soon afterwards, unless it has already.
  void cancel(const std::string& id, const std::string& cancelled_by);

  // Reads the stored holds again. While there is one, no job starts.
  void heed_holds();
  // "drained by NAME, NAME"; empty without a hold.
  [[nodiscard]] const std::string& drained_by() const { return drained_by_; }
  // The running jobs end soon afterwards.
  void interrupt(const std::string& reason);
  [[nodiscard]] std::vector<std::string> running_ids() const;

  [[nodiscard]] std::optional<std::uint32_t> jobs_ahead(const std::string& id) const {
    return scheduler_.jobs_ahead(id);
  }
  // Of a running job.
  [[nodiscard]] std::optional<std::string> output(const std::string& id) const;
  // With its present state.
  [[nodiscard]] v1::Device describe(const NodeDevice& device) const;

 private:
  // Queued jobs whose device vanished, as it does while its driver is replaced.
  struct Stranded {
    explicit Stranded(EventLoop& loop) : give_up(loop) {}

    std::vector<std::string> jobs;
    Alarm give_up;
  };

  void enqueue(const v1::Job& job);
  // False if it has passed already, and the job is cancelled.
  bool set_deadline(const v1::Job& job);
  void strand(const v1::Job& job);
  // Back into the queue, where they fail if the device is still missing.
  void release_stranded(const std::string& device_id);
  bool remove_stranded(const std::string& id);
  void dispatch_soon();
  void dispatch();
  void store_ends();
  void reserve_ends();
  void start_what_can();
  bool take_locks(const std::string& id);
  void start(const std::string& id);
  void on_end(JobEnd end, bool stuck);
  void retire(JobEnd end);

  RunContext context_;
  Activity& activity_;
  Activity::Hold busy_;
  std::shared_ptr<const Catalog> catalog_;
  Scheduler scheduler_;
  // These are by job id. A job has locks from when it is first in line, taken or not.
  std::map<std::string, HostLocks> locks_;
  std::map<std::string, std::shared_ptr<JobRun>> running_;
  std::map<std::string, Alarm> deadlines_;
  // The reason, by lock name.
  std::map<std::string, std::string> stuck_devices_;
  // By device id.
  std::map<std::string, Stranded> stranded_;
  // They wait here for as long as the database cannot be written.
  std::deque<JobEnd> unstored_ends_;
  // Those that the next daemon would find.
  std::set<std::string> reserved_ends_;
  Alarm next_dispatch_;
  std::string drained_by_;
  bool stopping_ = false;
  std::function<void()> on_stopped_;
};

}  // namespace benchd::server
