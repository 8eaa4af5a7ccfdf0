#include "server/node/queue/dispatcher.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "benchd/v1/admin.pb.h"
#include "common/error.h"
#include "server/base/clock.h"

namespace benchd::server {
namespace {

// flock cannot tell a loop when another daemon lets go.
constexpr std::chrono::milliseconds lock_retry_interval{100};
constexpr std::chrono::seconds storage_retry_interval{2};

std::string holds_in_words(const std::vector<storage::Hold>& holds) {
  const std::size_t named = std::min<std::size_t>(holds.size(), 5);
  std::string words;
  for (std::size_t i = 0; i < named; ++i) {
    words += (i == 0 ? "drained by " : ", ") + holds[i].name;
  }
  return named == holds.size() ? words : fmt::format("{} and {} more", words, holds.size() - named);
}

// Of a job that the database still holds to be running.
JobEnd recover_end(v1::Job job, const v1::UnstoredWork& work) {
  // The reserve still has a result that has been stored since.
  const bool has_result = work.has_result() && work.result().case_index() == job.result_count();
  job.set_result_count(job.result_count() + (has_result ? 1 : 0));
  JobEnd end = work.has_job() ? JobEnd{work.job()}
                              : end_job(std::move(job), v1::JOB_STATE_INTERRUPTED, daemon_died);
  if (has_result) {
    end.result = work.result();
  }
  if (work.has_output() && (has_result || work.has_job())) {
    end.output = work.output();
  }
  return end;
}

}  // namespace

Dispatcher::Dispatcher(RunContext context, Activity& activity)
    : context_(std::move(context)),
      activity_(activity),
      busy_(activity.hold()),
      next_dispatch_(context_.loop) {
  const storage::JobStore& jobs = context_.storage.jobs;
  for (const std::string& id : jobs.ids_in_state(v1::JOB_STATE_RUNNING)) {
    retire(recover_end(jobs.get(id).job, context_.storage.reserve.recover(id)));
  }
  store_ends();
  context_.storage.reserve.remove_all();
  heed_holds();
}

void Dispatcher::open(std::shared_ptr<const Catalog> catalog) {
  const bool is_first = std::exchange(catalog_, std::move(catalog)) == nullptr;
  if (is_first && !stopping_) {
    for (const std::string& id : context_.storage.jobs.ids_in_state(v1::JOB_STATE_QUEUED)) {
      enqueue(context_.storage.jobs.get(id).job);
    }
  }
  for (const NodeDevice& device : catalog_->devices()) {
    release_stranded(device.device.id());
  }
  dispatch_soon();
}

void Dispatcher::stop(std::function<void()> on_stopped) {
  stopping_ = true;
  on_stopped_ = std::move(on_stopped);
  interrupt("the daemon was stopped while it ran");
  dispatch_soon();
}

void Dispatcher::heed_holds() {
  drained_by_ = holds_in_words(context_.storage.holds.all());
  if (catalog_) {
    dispatch_soon();
  }
}

void Dispatcher::interrupt(const std::string& reason) {
  for (const auto& [id, run] : running_) {
    run->abort(v1::JOB_STATE_INTERRUPTED, reason);
  }
}

std::vector<std::string> Dispatcher::running_ids() const {
  std::vector<std::string> ids;
  ids.reserve(running_.size());
  for (const auto& [id, run] : running_) {
    ids.push_back(id);
  }
  return ids;
}

void Dispatcher::check_room(std::size_t jobs) const {
  if (stopping_) {
    fail(ErrorKind::unavailable, "the daemon is stopping");
  }
  const std::uint32_t limit = context_.config.limits.queued_jobs;
  if (scheduler_.queued_count() + jobs > limit) {
    fail(ErrorKind::over_limit, "the queue is full: it holds {} jobs, and the limit is {}",
         scheduler_.queued_count(), limit);
  }
}

void Dispatcher::submit(const storage::Submission& submission) {
  check_room(submission.jobs.size());
  context_.storage.jobs.add(submission);
  for (const storage::NewJob& added : submission.jobs) {
    const v1::Job& job = added.job;
    spdlog::info("job {:.8}: {} on {} queued by {}", job.id(), job.workload(), job.device().name(),
                 job.submitted_by());
    enqueue(job);
  }
  dispatch_soon();
}

void Dispatcher::cancel(const std::string& id, const std::string& cancelled_by) {
  if (stopping_) {
    fail(ErrorKind::unavailable, "the daemon is stopping");
  }
  const std::string reason = "cancelled by " + cancelled_by;
  if (const auto run = running_.find(id); run != running_.end()) {
    run->second->abort(v1::JOB_STATE_CANCELLED, reason);
  } else if (scheduler_.jobs_ahead(id) || remove_stranded(id)) {
    retire(end_job(context_.storage.jobs.get(id).job, v1::JOB_STATE_CANCELLED, reason));
  }
}

std::optional<std::string> Dispatcher::output(const std::string& id) const {
  const auto run = running_.find(id);
  return run == running_.end() ? std::nullopt : std::optional(run->second->output());
}

v1::Device Dispatcher::describe(const NodeDevice& device) const {
  v1::Device described = device.device;
  context_.counters.add_to(described);
  const bool busy = std::ranges::any_of(running_, [&](const auto& entry) {
    return entry.second->device().lock_name == device.lock_name;
  });
  described.set_state(busy ? v1::DEVICE_STATE_BUSY : v1::DEVICE_STATE_IDLE);
  described.set_unavailable_reason(drained_by_);
  if (const auto stuck = stuck_devices_.find(device.lock_name); stuck != stuck_devices_.end()) {
    described.set_state(v1::DEVICE_STATE_UNAVAILABLE);
    described.set_unavailable_reason(stuck->second);
  }
  return described;
}

void Dispatcher::enqueue(const v1::Job& job) {
  if (!busy_) {
    busy_ = activity_.hold();
  }
  const NodeDevice* device = catalog_->find_device(job.device().id());
  if (device == nullptr) {
    retire(end_job(job, v1::JOB_STATE_FAILED,
                   fmt::format("its device, {} ({}), is no longer there", job.device().name(),
                               job.device().model())));
    return;
  }
  if (job.spec().has_start_within_s() && !set_deadline(job)) {
    return;
  }
  scheduler_.add(job.id(), {.device = device->lock_name,
                            .whole_node = job.spec().exclusive() || device == catalog_->cpu(),
                            .priority = job.spec().priority()});
}

bool Dispatcher::set_deadline(const v1::Job& job) {
  const auto give_up = [this, job] {
    remove_stranded(job.id());
    retire(end_job(
        job, v1::JOB_STATE_CANCELLED,
        "it could not start within " + format_duration(to_duration(job.spec().start_within_s()))));
  };
  const std::chrono::microseconds waited(google::protobuf::util::TimeUtil::DurationToMicroseconds(
      timestamp_now() - job.submitted_at()));
  const Duration left = to_duration(job.spec().start_within_s()) - waited;
  if (left <= Duration::zero()) {
    give_up();
    return false;
  }
  deadlines_.try_emplace(job.id(), context_.loop).first->second.set(left, give_up);
  return true;
}

void Dispatcher::strand(const v1::Job& job) {
  const std::string& device_id = job.device().id();
  const auto [stranded, is_first] = stranded_.try_emplace(device_id, context_.loop);
  if (is_first) {
    const Duration patience = context_.config.missing_device_timeout;
    spdlog::warn("{} ({}) has vanished; its jobs wait {} for it", job.device().name(), device_id,
                 format_duration(patience));
    stranded->second.give_up.set(patience, [this, device_id] { release_stranded(device_id); });
  }
  stranded->second.jobs.push_back(job.id());
  scheduler_.remove(job.id());
  locks_.erase(job.id());
  dispatch_soon();
}

void Dispatcher::release_stranded(const std::string& device_id) {
  const auto stranded = stranded_.extract(device_id);
  if (stranded.empty() || stopping_) {
    return;
  }
  for (const std::string& id : stranded.mapped().jobs) {
    enqueue(context_.storage.jobs.get(id).job);
  }
}

bool Dispatcher::remove_stranded(const std::string& id) {
  std::size_t removed = 0;
  for (auto& [device_id, stranded] : stranded_) {
    removed += std::erase(stranded.jobs, id);
  }
  std::erase_if(stranded_, [](const auto& entry) { return entry.second.jobs.empty(); });
  return removed > 0;
}

void Dispatcher::dispatch_soon() {
  context_.feed.publish_queue_moved();
  next_dispatch_.set({}, [this] { dispatch(); });
}

void Dispatcher::dispatch() {
  try {
    store_ends();
    start_what_can();
  } catch (const std::exception& error) {
    spdlog::error("the queue is held up: {}", error.what());
    reserve_ends();
    next_dispatch_.set(storage_retry_interval, [this] { dispatch(); });
  }
  if (scheduler_.empty() && stranded_.empty() && unstored_ends_.empty()) {
    busy_.reset();
  }
  if (on_stopped_ && running_.empty()) {
    std::exchange(on_stopped_, {})();
  }
}

void Dispatcher::store_ends() {
  for (; !unstored_ends_.empty(); unstored_ends_.pop_front()) {
    auto& [job, output, result] = unstored_ends_.front();
    if (result) {
      context_.feed.publish_stored(job.id(), context_.storage.jobs.record_result(*result));
      result.reset();
    }
    context_.feed.publish_stored(job.id(), context_.storage.jobs.record_state(job, output));
    context_.storage.reserve.remove(job.id());
    reserved_ends_.erase(job.id());
    spdlog::info(
        "job {:.8}: {}", job.id(),
        job.error().empty() ? "succeeded" : fmt::format("{:?}", excerpt(job.error(), 300)));
  }
}

void Dispatcher::reserve_ends() {
  for (const JobEnd& end : unstored_ends_) {
    if (end.job.has_started_at() && !reserved_ends_.contains(end.job.id()) &&
        keep_in_reserve(context_.storage.reserve, end)) {
      reserved_ends_.insert(end.job.id());
    }
  }
}

void Dispatcher::start_what_can() {
  const std::vector<std::string> ready =
      stopping_ || !drained_by_.empty() ? std::vector<std::string>{} : scheduler_.startable();
  // A job that was overtaken gives up its place among the daemons too.
  std::erase_if(locks_, [&](const auto& entry) {
    return !running_.contains(entry.first) && std::ranges::count(ready, entry.first) == 0;
  });
  for (const std::string& id : ready) {
    if (take_locks(id)) {
      start(id);
    }
  }
}

bool Dispatcher::take_locks(const std::string& id) {
  const Scheduler::Demand demand = scheduler_.demand(id);
  try {
    const std::filesystem::path& folder = context_.config.lock_dir;
    const auto [locks, first_try] =
        locks_.try_emplace(id, folder, demand.device, demand.whole_node,
                           folder == Config().lock_dir ? twins_of_usual_locks : "");
    if (locks->second.try_acquire()) {
      return true;
    }
    if (first_try) {
      spdlog::info("job {:.8}: waiting for another daemon to release {}", id, demand.device);
    }
    next_dispatch_.set(lock_retry_interval, [this] { dispatch(); });
  } catch (const Error& error) {
    retire(end_job(context_.storage.jobs.get(id).job, v1::JOB_STATE_FAILED, error.what()));
  }
  return false;
}

void Dispatcher::start(const std::string& id) {
  v1::Job job = context_.storage.jobs.get(id).job;
  const NodeDevice* found = catalog_->find_device(job.device().id());
  if (found == nullptr) {
    strand(job);
    return;
  }
  const NodeDevice& device = *found;
  const auto run = std::make_shared<JobRun>(
      context_, catalog_, device, std::move(job), locks_.at(id).descriptors(),
      JobRun::Handlers{.on_end = [this](JobEnd end, bool stuck) { on_end(std::move(end), stuck); },
                       .on_gone =
                           [this, name = device.lock_name] {
                             spdlog::info("{} is available again", name);
                             stuck_devices_.erase(name);
                             scheduler_.set_suspended(name, false);
                             dispatch_soon();
                           }});
  run->start();
  scheduler_.start(id);
  deadlines_.erase(id);
  running_.emplace(id, run);
  context_.feed.publish_queue_moved();
  spdlog::info("job {:.8}: running", id);
}

void Dispatcher::on_end(JobEnd end, bool stuck) {
  const std::string id = end.job.id();
  if (stuck) {
    const std::string name = scheduler_.demand(id).device;
    stuck_devices_[name] = fmt::format(
        "a worker of job {:.8} was killed but has not exited; it may be stuck in the driver", id);
    spdlog::warn("{} is unavailable: {}", name, stuck_devices_[name]);
    scheduler_.set_suspended(name, true);
    locks_.at(id).release_node();
  }
  running_.erase(id);
  retire(std::move(end));
}

void Dispatcher::retire(JobEnd end) {
  scheduler_.remove(end.job.id());
  locks_.erase(end.job.id());
  deadlines_.erase(end.job.id());
  unstored_ends_.push_back(std::move(end));
  dispatch_soon();
}

}  // namespace benchd::server
