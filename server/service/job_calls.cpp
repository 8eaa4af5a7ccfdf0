#include "common/error.h"
#include "common/units.h"
#include "server/analysis/roofline.h"
#include "server/engine.h"
#include "server/service/service.h"
#include "server/service/watch.h"

namespace benchd::server {
namespace {

// On the loop's thread.
void add_place(const Dispatcher& dispatcher, v1::Job& job) {
  const auto ahead = dispatcher.jobs_ahead(job.id());
  if (ahead && job.state() == v1::JOB_STATE_QUEUED) {
    job.set_jobs_ahead(*ahead);
  }
}

}  // namespace

v1::UploadInputResponse Service::upload_input(const UploadSource& next) const {
  const std::uint64_t limit = engine_.config.limits.upload_bytes;
  storage::FileStore::Writer file(engine_.storage.inputs);
  std::optional<std::uint64_t> announced;
  for (v1::UploadInputRequest chunk; next(chunk);) {
    if (chunk.has_size_bytes()) {
      announced = chunk.size_bytes();
    }
    const std::uint64_t size =
        std::max(announced.value_or(0), file.size_bytes() + chunk.data().size());
    if (size > limit) {
      fail(ErrorKind::over_limit, "the file has {}{}; the limit for an upload is {}",
           announced == size ? "" : "at least ", format_bytes(static_cast<double>(size)),
           format_bytes(static_cast<double>(limit)));
    }
    file.append(chunk.data());
  }
  if (announced && *announced != file.size_bytes()) {
    fail(ErrorKind::invalid_input, "the upload was to have {} bytes, but {} arrived", *announced,
         file.size_bytes());
  }
  v1::UploadInputResponse response;
  response.set_size_bytes(file.size_bytes());
  response.set_sha256(file.commit());
  return response;
}

v1::SubmitJobsResponse Service::submit_jobs(const Caller& caller,
                                            const v1::SubmitJobsRequest& request) {
  return submit_here(caller, request);
}

void Service::watch_jobs(const v1::WatchJobsRequest& request,
                         const Stream<v1::JobEvent>& stream) const {
  const QueuePlaces places = [this](const std::vector<std::string>& ids) {
    return call_on(engine_.loop, [&] {
      std::vector<std::optional<std::uint32_t>> found;
      found.reserve(ids.size());
      for (const std::string& id : ids) {
        found.push_back(engine_.dispatcher.jobs_ahead(id));
      }
      return found;
    });
  };
  Placer placer(engine_.storage.rooflines);
  const auto send_placed = [&](v1::JobEvent event) {
    placer.place(event);
    return stream.send(event);
  };
  stream_job_events(engine_.storage.jobs, engine_.feed, places, request,
                    {.send = send_placed, .is_open = stream.is_open});
}

v1::CancelJobResponse Service::cancel_job(const Caller& caller,
                                          const v1::CancelJobRequest& request) {
  using namespace std::chrono_literals;
  const storage::JobStore& jobs = engine_.storage.jobs;
  const std::string id = jobs.resolve(request.job_id());
  v1::Job job = jobs.get(id).job;
  if (!caller.is_admin() && caller.name != job.submitted_by()) {
    fail(ErrorKind::denied, "job {:.8} belongs to {}; only they or an admin can cancel it", id,
         job.submitted_by());
  }
  engine_.catalog();  // the dispatcher knows the stored queue only after the probe
  EventFeed::Subscription subscription(engine_.feed, {id});
  call_on(engine_.loop, [&] { engine_.dispatcher.cancel(id, caller.name); });

  const auto deadline = std::chrono::steady_clock::now() + 30s;
  for (bool closed = false; !storage::has_ended(job = jobs.get(id).job);) {
    if (closed || std::chrono::steady_clock::now() > deadline) {
      fail(ErrorKind::unavailable, "the end of job {:.8} could not be stored; see the daemon's log",
           id);
    }
    closed = subscription.take(1s).closed;
  }
  v1::CancelJobResponse response;
  *response.mutable_job() = std::move(job);
  return response;
}

std::int64_t Service::count_jobs(v1::JobState state) const {
  return engine_.storage.jobs.count_in_state(state);
}

v1::GetJobResponse Service::get_job(const v1::GetJobRequest& request) const {
  const storage::JobStore& jobs = engine_.storage.jobs;
  const std::string id = jobs.resolve(request.job_id());
  v1::GetJobResponse response;
  *response.mutable_job() = jobs.get(id).job;
  const std::optional<std::string> output_so_far = call_on(engine_.loop, [&] {
    add_place(engine_.dispatcher, *response.mutable_job());
    return request.include_log() ? engine_.dispatcher.output(id) : std::nullopt;
  });
  if (request.include_log()) {
    response.set_log(output_so_far ? *output_so_far : jobs.output(id));
  }
  return response;
}

v1::ListJobsResponse Service::list_jobs(const v1::ListJobsRequest& request) const {
  v1::ListJobsResponse response = engine_.storage.jobs.list(request);
  call_on(engine_.loop, [&] {
    for (v1::Job& job : *response.mutable_jobs()) {
      add_place(engine_.dispatcher, job);
    }
  });
  return response;
}

}  // namespace benchd::server
