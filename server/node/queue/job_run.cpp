#include "server/node/queue/job_run.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "benchd/v1/admin.pb.h"
#include "common/error.h"
#include "common/model/exit_cause.h"
#include "common/text/units.h"
#include "server/base/clock.h"
#include "server/node/planning/sweep.h"
#include "server/node/queue/results.h"

namespace benchd::server {
namespace {

constexpr std::size_t max_output_bytes = std::size_t{256} << 10;
// For a worker that has given its last result.
constexpr Duration time_to_exit = std::chrono::seconds(5);
constexpr Duration store_again_after = std::chrono::seconds(1);
// So much of a soak is lost if the daemon or the machine dies.
constexpr Duration keep_soak_every = std::chrono::seconds(5);

}  // namespace

JobEnd end_job(v1::Job job, v1::JobState state, const std::string& error) {
  job.set_state(state);
  job.set_error(valid_utf8(error));
  *job.mutable_finished_at() = timestamp_now();
  return {std::move(job)};
}

bool keep_in_reserve(const storage::Reserve& reserve, const JobEnd& end) {
  v1::UnstoredWork work;
  if (end.result) {
    *work.mutable_result() = *end.result;
  }
  if (storage::has_ended(end.job)) {
    *work.mutable_job() = end.job;
  }
  if (end.output) {
    work.set_output(*end.output);
  }
  return reserve.keep(end.job.id(), work);
}

JobRun::JobRun(const RunContext& context, std::shared_ptr<const Catalog> catalog,
               const NodeDevice& device, v1::Job job, std::vector<int> locks, Handlers handlers)
    : context_(context),
      catalog_(std::move(catalog)),
      device_(device),
      job_(std::move(job)),
      cases_(context.storage.jobs.cases(job_.id())),
      locks_(std::move(locks)),
      handlers_(std::move(handlers)),
      artifacts_(context.storage.artifacts, context.config.limits.artifact_bytes),
      output_(max_output_bytes),
      deadline_(context.loop),
      store_again_(context.loop) {
  for (const std::string& backend : catalog_->backends()) {
    routes_by_backend_[backend] = routes(device_, job_.workload(), backend);
  }
}

void JobRun::start() {
  context_.storage.reserve.make(job_.id());
  job_.set_state(v1::JOB_STATE_RUNNING);
  *job_.mutable_started_at() = timestamp_now();
  // A restart may have renumbered the GPUs since the job was queued.
  job_.mutable_device()->set_name(device_.device.name());
  last_sequence_ = context_.storage.jobs.record_state(job_);
  context_.feed.publish_stored(job_.id(), last_sequence_);

  deadline_.set(timeout(), [this] {
    abort(v1::JOB_STATE_FAILED, "timed out after " + format_duration(timeout()),
          v1::FAILURE_CAUSE_TIMED_OUT);
  });
  continue_soon();
}

void JobRun::abort(v1::JobState state, const std::string& error, v1::FailureCause cause) {
  waits_for_storage_ = false;
  // With every result in, there is only the worker's exit left to hurry.
  if (!aborted_ && current() + (unstored_ ? 1 : 0) < job_.case_count()) {
    aborted_ = {state, error, cause};
  }
  if (worker_) {
    worker_->kill(error, cause);
  }
}

// Repetitions are outermost.
const storage::JobCase& JobRun::case_at(std::uint32_t index) const {
  return cases_[index % cases_.size()];
}

const Route* JobRun::route_of(std::uint32_t index) const {
  const storage::JobCase& wanted = case_at(index);
  const auto offered = routes_by_backend_.find(wanted.backend);
  if (offered != routes_by_backend_.end()) {
    for (const Route& route : offered->second) {
      if (route.variant->name() == wanted.resolved.variant() &&
          route.access.platform() == wanted.platform) {
        return &route;
      }
    }
  }
  return nullptr;
}

// The default leaves room for soaks.
Duration JobRun::timeout() const {
  if (job_.spec().has_timeout_s()) {
    return to_duration(job_.spec().timeout_s());
  }
  double soaking_s = 0;
  for (std::uint32_t index = 0; index < job_.case_count(); ++index) {
    const auto& params = case_at(index).resolved.params();
    if (const auto duration = params.find("duration"); duration != params.end()) {
      soaking_s += parse_number(duration->second).value_or(0);
    }
  }
  const double longest_s = std::chrono::duration<double>(longest_duration).count();
  return context_.config.default_timeout + to_duration(std::clamp(soaking_s, 0.0, longest_s));
}

// Through the loop, so that a long row of cases that fail at once cannot hold it up.
void JobRun::continue_soon() {
  boost::asio::post(context_.loop, [self = shared_from_this()] { self->go_on(); });
}

void JobRun::go_on() {
  store_result();
  if (unstored_ && waits_for_storage_) {
    store_again_.set(store_again_after, [this] { continue_soon(); });
    return;
  }
  if (aborted_ || unstored_ || current() == job_.case_count()) {
    finish(false);
    return;
  }
  case_started_at_ = timestamp_now();
  try {
    const Route* route = route_of(current());
    if (route == nullptr) {
      fail(ErrorKind::unsupported, "no worker offers this variant on {} any more",
           device_.device.name());
    }
    start_worker(*route);
  } catch (const std::exception& error) {
    record(failure(error.what(), cause_around_process(error)));
    continue_soon();
  }
}

void JobRun::start_worker(const Route& route) {
  const auto same_worker = [&](const Route* next) {
    return next != nullptr && next->access.view == route.access.view;
  };
  std::vector<v1::Case> batch;
  batch_begin_ = batch_end_ = current();
  do {
    batch.push_back(case_at(batch_end_++).resolved);
  } while (batch_end_ % cases_.size() != 0 && same_worker(route_of(batch_end_)));

  // A long time-out says that launches may be long too.
  const Duration silence_limit =
      std::max(context_.config.worker_silence_limit, to_duration(job_.spec().timeout_s() / 4));
  v1::WorkerRequest request = worker_request(route, job_.spec(), batch);
  request.set_wait_idle(job_.spec().wait_idle());
  const auto self = shared_from_this();
  worker_ = WorkerProcess::start(
      context_.loop, context_.workers,
      {.program = route.access.worker->program,
       .verb = "run",
       .request = std::move(request),
       .locks = locks_,
       .silence_limit = silence_limit},
      {.on_event = [self](const v1::WorkerEvent& event) { self->on_event(event); },
       .on_output = [self](std::string_view bytes) { self->output_.append(bytes); },
       .on_end = [self](const WorkerEnd& end) { self->on_worker_end(end); },
       .on_gone = handlers_.on_gone});
}

void JobRun::on_event(const v1::WorkerEvent& event) {
  if (current() == batch_end_) {
    fail(ErrorKind::internal, "the worker went on after its last result");
  }
  v1::JobEvent live;
  switch (event.event_case()) {
    case v1::WorkerEvent::kStarted:
      if (std::exchange(case_started_, true) || event.started() != current() - batch_begin_) {
        fail(ErrorKind::internal, "the worker started case {} out of turn", event.started());
      }
      case_started_at_ = timestamp_now();
      return;
    case v1::WorkerEvent::kProgress:
      *live.mutable_progress() = accept_progress(event.progress());
      break;
    case v1::WorkerEvent::kSamples:
      *live.mutable_samples() = accept_samples(event.samples());
      break;
    case v1::WorkerEvent::kTracePoint:
      *live.mutable_trace_point() = accept_trace_point(event.trace_point());
      break;
    case v1::WorkerEvent::kTimelinePoint:
      *live.mutable_timeline_point() = accept_timeline_point(event.timeline_point());
      soak_.add(live.timeline_point());
      keep_soak(false);
      break;
    case v1::WorkerEvent::kValidationSoFar: {
      const bool was_wrong = soak_.found_wrong();
      soak_.set(event.validation_so_far());
      keep_soak(soak_.found_wrong() != was_wrong);
      return;
    }
    case v1::WorkerEvent::kArtifact:
      artifacts_.append(event.artifact());
      return;
    case v1::WorkerEvent::kResult: {
      v1::Result result = accept_result(event.result());
      if (result.telemetry().has_counters_after()) {
        context_.counters.note(job_.device().id(), result.telemetry().counters_after());
      }
      artifacts_.commit(result);
      soak_.complete(result);
      record(std::move(result));
      if (current() == batch_end_) {
        worker_->set_silence_limit(std::min(time_to_exit, context_.config.worker_silence_limit));
      }
      return;
    }
    case v1::WorkerEvent::kRejected:
      fail(ErrorKind::invalid_input, "{}", event.rejected());
    case v1::WorkerEvent::kDescription:
    case v1::WorkerEvent::kPlanned:
    case v1::WorkerEvent::kUnsupported:
    case v1::WorkerEvent::EVENT_NOT_SET:
      fail(ErrorKind::internal, "the worker sent an event that does not belong in a run");
  }
  publish(std::move(live));
}

void JobRun::on_worker_end(const WorkerEnd& end) {
  worker_.reset();
  artifacts_.discard();
  if (!end.failure.empty()) {
    note(end.failure);
  }
  // A worker may leave between cases. One that gave no result at all costs a case, or it would be
  // started again for ever.
  if (!aborted_ && !unstored_ && (case_started_ || current() == batch_begin_)) {
    record(failure(end.failure.empty() ? "the worker exited without giving a result" : end.failure,
                   end.cause));
  } else if (aborted_ && soak_.has_begun()) {
    record(failure(aborted_->error, aborted_->cause));
  }
  if (end.stuck) {
    abort(v1::JOB_STATE_FAILED, "the worker would not die, so the remaining cases were not run");
    finish(true);
  } else {
    go_on();
  }
}

void JobRun::publish(v1::JobEvent event) {
  event.set_job_id(job_.id());
  v1::CaseRef& about = *event.mutable_current_case();
  about.set_index(current());
  about.set_backend(case_at(current()).backend);
  about.set_variant(case_at(current()).resolved.variant());
  context_.feed.publish_live(std::move(event), last_sequence_);
}

v1::Result JobRun::failure(const std::string& error, v1::FailureCause cause) const {
  v1::Result result = failed_result(error);
  result.set_failure_cause(cause);
  soak_.complete(result);
  return result;
}

void JobRun::identify(v1::Result& result) const {
  const storage::JobCase& done = case_at(current());
  identify_result(job_, done.backend, done.resolved, route_of(current()), result);
  flag_impossible_rates(device_.device.spec(), result);
  *result.mutable_started_at() = case_started_at_;
  result.set_case_index(current());
  result.set_repetition(current() / static_cast<std::uint32_t>(cases_.size()));
}

void JobRun::keep_soak(bool at_once) {
  const auto now = std::chrono::steady_clock::now();
  if (at_once || now >= keep_soak_at_) {
    keep_soak_at_ = now + keep_soak_every;
    v1::Result result = failure(daemon_died, v1::FAILURE_CAUSE_STOPPED);
    identify(result);
    keep_in_reserve(context_.storage.reserve, {job_, output_.text(), std::move(result)});
  }
}

void JobRun::record(v1::Result result) {
  soak_ = {};
  keep_soak_at_ = {};
  try {
    identify(result);
  } catch (const std::exception& error) {
    abort(v1::JOB_STATE_FAILED, fmt::format("a result could not be stored: {}", error.what()));
    return;
  }
  unstored_ = std::move(result);
  store_result();
  if (unstored_) {
    keep_in_reserve(context_.storage.reserve, {job_, output_.text(), unstored_});
  }
}

void JobRun::store_result() {
  if (!unstored_) {
    return;
  }
  try {
    const bool printed = output_.bytes_seen() != output_bytes_stored_;
    last_sequence_ = context_.storage.jobs.record_result(
        *unstored_, printed ? std::optional(output_.text()) : std::nullopt);
  } catch (const std::exception& error) {
    wait_for_storage(valid_utf8(error.what()));
    return;
  }
  count(*unstored_);
  unstored_.reset();
  context_.feed.publish_stored(job_.id(), last_sequence_);
  output_bytes_stored_ = output_.bytes_seen();
}

void JobRun::count(const v1::Result& result) {
  job_.set_result_count(current() + 1);
  case_started_ = false;
  case_started_at_ = timestamp_now();
  a_case_failed_ = a_case_failed_ || result.status() == v1::RESULT_STATUS_FAILED;
  if (result.status() != v1::RESULT_STATUS_OK && bad_results_++ == 0) {
    first_error_ = result.error();
  }
}

// A result may have taken hours, so it is worth keeping until somebody has made room.
void JobRun::wait_for_storage(const std::string& cause) {
  const std::string message = "waiting to store a result: " + cause;
  if (std::exchange(storage_failure_, cause) != cause) {
    spdlog::error("job {:.8}: {}", job_.id(), message);
    note(message);
  }
  if (worker_) {
    worker_->kill("the worker was stopped meanwhile");
  }
  v1::JobEvent live;
  live.mutable_progress()->set_stage(message);
  live.mutable_progress()->set_fraction(1);
  publish(std::move(live));
}

void JobRun::note(const std::string& message) { output_.append("benchd: " + message + "\n"); }

void JobRun::finish(bool stuck) {
  deadline_.clear();
  if (unstored_) {
    count(*unstored_);
  }
  // A GPU that falls off its bus makes no other noise.
  if (a_case_failed_ && device_.device.kind() == v1::DEVICE_KIND_GPU) {
    context_.probe_again();
  }
  Verdict verdict{v1::JOB_STATE_SUCCEEDED};
  if (aborted_) {
    verdict = *aborted_;
  } else if (bad_results_ > 0) {
    verdict = {v1::JOB_STATE_FAILED,
               job_.case_count() == 1
                   ? first_error_
                   : fmt::format("{} of {} cases failed or were invalid; the first: {}",
                                 bad_results_, job_.case_count(), first_error_)};
  }
  JobEnd end = end_job(job_, verdict.state, verdict.error);
  end.output = output_.text();
  end.result = std::exchange(unstored_, std::nullopt);
  handlers_.on_end(std::move(end), stuck);
}

}  // namespace benchd::server
