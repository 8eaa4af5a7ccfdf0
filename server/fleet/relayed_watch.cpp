#include "server/fleet/relayed_watch.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "common/remote/methods.h"
#include "server/fleet/node_link.h"
#include "server/fleet/streams.h"
#include "server/node/queue/watch.h"

namespace benchd::server {
namespace {

// By job id, the last event that the receiver has.
using WatchCursors = std::map<std::string, std::uint32_t>;

v1::WatchJobsRequest to_watch_request(const WatchCursors& cursors) {
  v1::WatchJobsRequest request;
  for (const auto& [id, sent] : cursors) {
    v1::WatchedJob& job = *request.add_jobs();
    job.set_job_id(id);
    job.set_after_sequence(sent);
  }
  return request;
}

// Follows the jobs of one node, through however many connections it takes.
class NodeWatch {
 public:
  NodeWatch(const WatchSources& sources, std::string node_id, WatchCursors jobs,
            const Stream<v1::JobEvent>& stream)
      : sources_(sources), node_id_(std::move(node_id)), open_(std::move(jobs)), stream_(stream) {}

  void run(const std::stop_token& stop) {
    constexpr std::chrono::seconds retry_interval{1};
    for (replay_ended(); !open_.empty() && !stop.stop_requested(); replay_ended()) {
      try {
        relay(stop);
      } catch (const Error& error) {
        if (stop.stop_requested()) {
          return;
        }
        bear(error);
      }
      std::mutex unshared;
      std::unique_lock lock(unshared);
      std::condition_variable_any().wait_for(lock, stop, retry_interval,
                                             [this] { return open_.empty(); });
    }
  }

 private:
  // From the hub's copy, which needs no node.
  void replay_ended() {
    WatchCursors ended;
    for (const auto& [id, sent] : open_) {
      if (const storage::StoredJob stored = sources_.jobs.get(id); storage::has_ended(stored.job)) {
        // A job that the hub gave up on may have had more events than the hub saw.
        ended[id] = sent > stored.last_sequence ? stored.last_sequence - 1 : sent;
      }
    }
    std::erase_if(open_, [&](const auto& job) { return ended.contains(job.first); });
    if (!ended.empty()) {
      sources_.here(to_watch_request(ended), stream_);
    }
  }

  void relay(const std::stop_token& stop) {
    const auto link = sources_.fleet.link(node_id_);
    if (!link) {
      throw NodeUnreachable(fmt::format("node {:.8} is not in the fleet", node_id_));
    }
    link->forward([&](const remote::Peer& node, const std::stop_token& closing) {
      std::stop_source either;
      const std::stop_callback on_stop(stop, [&] { either.request_stop(); });
      const std::stop_callback on_closing(closing, [&] { either.request_stop(); });
      connected_at_ = std::chrono::steady_clock::now();
      watch_node_jobs(node, to_watch_request(open_), {.stop = either.get_token()},
                      [&](const v1::JobEvent& event) { return pass_on(event, *link); });
    });
  }

  bool pass_on(const v1::JobEvent& event, const NodeLink& link) {
    const auto job = open_.find(event.job_id());
    const bool is_anothers = (event.has_job() && event.job().node_id() != node_id_) ||
                             (event.has_result() && event.result().node_id() != node_id_);
    if (job == open_.end() || is_anothers) {
      return true;
    }
    lost_at_.reset();
    job->second = std::max(job->second, event.sequence());
    if (event.has_job() && storage::has_ended(event.job())) {
      link.await_copy_of(event.job_id());
      open_.erase(job);
    }
    return stream_.send(event);
  }

  // Throws unless the error may pass, and has not lasted too long.
  void bear(const Error& error) {
    // A restored node lacks a job until the hub has noticed too.
    if (dynamic_cast<const NodeUnreachable*>(&error) == nullptr &&
        error.kind() != ErrorKind::not_found) {
      throw Error(error.kind(), error.what());
    }
    const auto now = std::chrono::steady_clock::now();
    // A connection that held for a while ended the last outage, even if the jobs were quiet.
    constexpr std::chrono::seconds sound_connection{15};
    if (now - std::exchange(connected_at_, std::nullopt).value_or(now) > sound_connection) {
      lost_at_.reset();
    }
    if (!lost_at_) {
      lost_at_ = now;
      announce(error.what());
    } else if (now - *lost_at_ >= sources_.patience) {
      throw NodeUnreachable(error.what());
    }
  }

  void announce(const std::string& trouble) const {
    for (const auto& [id, sent] : open_) {
      v1::JobEvent event;
      event.set_job_id(id);
      *event.mutable_job() = sources_.jobs.get(id).job;
      if (!storage::has_ended(event.job())) {
        event.mutable_job()->set_error(trouble);
        stream_.send(event);
      }
    }
  }

  const WatchSources& sources_;
  std::string node_id_;
  WatchCursors open_;
  const Stream<v1::JobEvent>& stream_;
  std::optional<std::chrono::steady_clock::time_point> connected_at_;
  std::optional<std::chrono::steady_clock::time_point> lost_at_;
};

// Runs several watches side by side into one stream.
class MergedWatch {
 public:
  using Part = std::function<void(const Stream<v1::JobEvent>&, const std::stop_token&)>;

  explicit MergedWatch(const Stream<v1::JobEvent>& stream) : stream_(stream) {}

  void add(Part part) {
    const std::scoped_lock lock(mutex_);
    ++running_;
    threads_.emplace_back(
        [this, part = std::move(part)](const std::stop_token& stop) { run(part, stop); });
  }

  void wait() {
    // A receiver that leaves during a quiet spell is noticed only by asking.
    constexpr std::chrono::seconds check_interval{2};
    std::unique_lock lock(mutex_);
    while (!done_.wait_for(lock, check_interval, [this] { return running_ == 0 || failure_; })) {
      if (!stream_.is_open()) {
        break;
      }
    }
    const std::exception_ptr failure = failure_;
    lock.unlock();
    std::ranges::for_each(threads_, &std::jthread::request_stop);
    threads_.clear();
    if (failure) {
      std::rethrow_exception(failure);
    }
    if (!unreachable_.empty()) {
      throw NodeUnreachable(fmt::to_string(fmt::join(unreachable_, "\n")));
    }
  }

 private:
  void run(const Part& part, const std::stop_token& stop) {
    const auto send = [this](const v1::JobEvent& event) {
      const std::scoped_lock lock(mutex_);
      return stream_.send(event);
    };
    try {
      part({.send = send, .is_open = [&] { return !stop.stop_requested(); }}, stop);
    } catch (const NodeUnreachable& error) {
      const std::scoped_lock lock(mutex_);
      unreachable_.emplace_back(error.what());
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    --running_;
    done_.notify_one();
  }

  const Stream<v1::JobEvent>& stream_;
  std::mutex mutex_;
  std::condition_variable done_;
  int running_ = 0;
  std::exception_ptr failure_;
  std::vector<std::string> unreachable_;
  std::vector<std::jthread> threads_;
};

}  // namespace

void relay_job_events(const WatchSources& sources, const v1::WatchJobsRequest& request,
                      const Stream<v1::JobEvent>& stream) {
  check_watch_request(request);
  v1::WatchJobsRequest local;
  std::map<std::string, WatchCursors> by_node;
  for (const v1::WatchedJob& wanted : request.jobs()) {
    const v1::Job job = sources.jobs.get(sources.jobs.resolve(wanted.job_id())).job;
    if (sources.fleet.link(job.node_id())) {
      by_node[job.node_id()].emplace(job.id(), wanted.after_sequence());
    } else {
      *local.add_jobs() = wanted;
    }
  }
  if (by_node.empty()) {
    sources.here(request, stream);
    return;
  }
  MergedWatch merged(stream);
  if (!local.jobs().empty()) {
    merged.add([&](const auto& part, const auto& /*stop*/) { sources.here(local, part); });
  }
  for (const auto& node : by_node) {
    merged.add([&](const auto& part, const auto& stop) {
      NodeWatch(sources, node.first, node.second, part).run(stop);
    });
  }
  merged.wait();
}

}  // namespace benchd::server
