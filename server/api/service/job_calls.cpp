#include <algorithm>
#include <map>

#include "common/error.h"
#include "common/text/units.h"
#include "server/analysis/roofline/roofline.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "server/fleet/node_link.h"
#include "server/fleet/relayed_watch.h"
#include "server/node/queue/watch.h"
#include "storage/admin/retention.h"

namespace benchd::server {
namespace {

// On the loop's thread.
void add_place(const Dispatcher& dispatcher, v1::Job& job) {
  const auto ahead = dispatcher.jobs_ahead(job.id());
  if (ahead && job.state() == v1::JOB_STATE_QUEUED) {
    job.set_jobs_ahead(*ahead);
  }
}

// Null unless the job is on another node and, as far as the hub knows, has not ended.
std::shared_ptr<NodeLink> link_to_open_job(const Fleet& fleet, const v1::Job& job) {
  return storage::has_ended(job) ? nullptr : fleet.link(job.node_id());
}

// The request is about one job, and so is the reply.
template <typename Response>
Response ask_about_job(NodeLink& link, const auto& request, const std::string& on_behalf_of) {
  Response response;
  link.forward([&](const remote::Peer& node, const std::stop_token& stop) {
    node.call(request, response,
              {.timeout = std::chrono::minutes(1), .on_behalf_of = on_behalf_of, .stop = stop});
  });
  if (response.job().id() != request.job_id() || response.job().node_id() != link.id()) {
    fail(ErrorKind::internal, "node {} answered about another job", link.name());
  }
  if (storage::has_ended(response.job())) {
    link.await_copy_of(request.job_id());
  }
  return response;
}

// Failing that, as the hub last saw it.
v1::GetJobResponse get_job_from_node(NodeLink& link, v1::GetJobRequest request,
                                     v1::GetJobResponse copy) {
  request.set_job_id(copy.job().id());
  // Without waiting for a node that is down, since a client may ask about many jobs in turn.
  std::string trouble = fmt::format("node {} is unreachable", link.name());
  try {
    if (link.is_online()) {
      return ask_about_job<v1::GetJobResponse>(link, request, "");
    }
  } catch (const Error& error) {
    trouble = error.what();
  }
  copy.mutable_job()->set_error(trouble);
  return copy;
}

// Of an owner that is USER@TOKEN; empty for any other.
std::string forwarded_user(const std::string& owner) {
  const std::size_t sign = owner.rfind('@');
  return sign == std::string::npos ? "" : owner.substr(0, sign);
}

// A token could speak for any of its users, so it may cancel their jobs in its own name. That is
// how a hub's admin does it.
bool speaks_for_owner(const Caller& caller, const std::string& owner) {
  const std::string user = forwarded_user(owner);
  const std::string token = user.empty() ? "" : owner.substr(user.size() + 1);
  return !user.empty() && caller.name == token_caller_name(token, "") &&
         owner == token_caller_name(token, user);
}

// The first in line for each device, then the second, and so on.
v1::ListJobsResponse next_jobs(const storage::JobStore& store, v1::ListJobsRequest request) {
  constexpr std::uint32_t most_listed = 1000;
  const std::size_t wanted =
      request.page_size() == 0 ? 100 : std::min(request.page_size(), most_listed);
  request.clear_states();
  request.add_states(v1::JOB_STATE_QUEUED);
  request.set_page_size(most_listed);
  request.clear_page_token();
  std::vector<std::pair<std::size_t, v1::Job>> queued;
  do {
    v1::ListJobsResponse page = store.list(request);
    for (v1::Job& job : *page.mutable_jobs()) {
      queued.emplace_back(0, std::move(job));
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  std::ranges::reverse(queued);
  std::ranges::stable_sort(queued, std::greater(),
                           [](const auto& entry) { return entry.second.spec().priority(); });
  std::map<std::string, std::size_t> lines;
  for (auto& [place, job] : queued) {
    place = lines[job.device().id()]++;
  }
  std::ranges::stable_sort(queued, {}, [](const auto& entry) { return entry.first; });
  queued.resize(std::min(queued.size(), wanted));
  v1::ListJobsResponse response;
  for (auto& [place, job] : queued) {
    *response.add_jobs() = std::move(job);
  }
  return response;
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
  if (const std::uint64_t quota = engine_.config.limits.unused_input_bytes;
      engine_.storage.inputs.size_bytes() > quota) {
    constexpr std::chrono::years any_age{100};
    storage::expire_unused_inputs(engine_.storage, any_age, quota);
  }
  return response;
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
  const auto here = [&](const v1::WatchJobsRequest& part, const Stream<v1::JobEvent>& receiver) {
    Placer placer(engine_.storage.rooflines);
    const auto send_placed = [&](v1::JobEvent event) {
      placer.place(event);
      return receiver.send(event);
    };
    stream_job_events(engine_.storage.jobs, engine_.feed, places, part,
                      {.send = send_placed, .is_open = receiver.is_open});
  };
  relay_job_events({engine_.fleet, engine_.storage.jobs, here, engine_.config.node_silence_limit},
                   request, stream);
}

v1::CancelJobResponse Service::cancel_job(const Caller& caller,
                                          const v1::CancelJobRequest& request) {
  using namespace std::chrono_literals;
  const storage::JobStore& jobs = engine_.storage.jobs;
  const std::string id = jobs.resolve(request.job_id());
  v1::Job job = jobs.get(id).job;
  const bool is_here = job.node_id() == engine_.node.id();
  const bool is_owner =
      caller.name == (is_here ? job.submitted_by() : forwarded_user(job.submitted_by()));
  if (!caller.is_admin() && !is_owner &&
      !(is_here && speaks_for_owner(caller, job.submitted_by()))) {
    fail(ErrorKind::denied, "job {:.8} belongs to {}; only they or an admin can cancel it", id,
         job.submitted_by());
  }
  if (const auto link = link_to_open_job(engine_.fleet, job)) {
    v1::CancelJobRequest forwarded;
    forwarded.set_job_id(id);
    return ask_about_job<v1::CancelJobResponse>(*link, forwarded, is_owner ? caller.name : "");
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
  if (const auto link = link_to_open_job(engine_.fleet, response.job())) {
    return get_job_from_node(*link, request, std::move(response));
  }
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
  v1::ListJobsRequest resolved = request;
  try {
    if (!request.node().empty()) {
      resolved.set_node(request.node() == "all" ? "" : engine_.fleet.find(request.node()).id);
    }
  } catch (const Error& error) {
    // Jobs keep a name that their node has given up, and outlast its removal.
    if (error.kind() != ErrorKind::not_found) {
      throw;
    }
  }
  v1::ListJobsResponse response = request.next_first() ? next_jobs(engine_.storage.jobs, resolved)
                                                       : engine_.storage.jobs.list(resolved);
  call_on(engine_.loop, [&] {
    for (v1::Job& job : *response.mutable_jobs()) {
      add_place(engine_.dispatcher, job);
    }
  });
  return response;
}

}  // namespace benchd::server
