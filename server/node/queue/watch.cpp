#include "server/node/queue/watch.h"

#include <algorithm>
#include <map>

#include "common/error.h"

namespace benchd::server {
namespace {

constexpr int max_watched_jobs = 100'000;
// A receiver that leaves during a quiet spell is noticed only by asking.
constexpr Duration receiver_check_interval = std::chrono::seconds(2);
// However fast a long queue moves, places are worked out no more often than this.
constexpr Duration place_interval = std::chrono::milliseconds(250);
// Each place costs a read and an event, so a watcher of many queued jobs hears less often.
constexpr Duration interval_per_place = std::chrono::milliseconds(100);
constexpr Duration longest_place_interval = std::chrono::minutes(1);

class Watch {
 public:
  Watch(const storage::JobStore& jobs, const QueuePlaces& places,
        const Stream<v1::JobEvent>& stream)
      : jobs_(jobs), places_(places), stream_(stream) {}

  void run(EventFeed& feed, const v1::WatchJobsRequest& request) {
    std::vector<std::string> ids;
    for (const v1::WatchedJob& wanted : request.jobs()) {
      const std::string id = jobs_.resolve(wanted.job_id());
      if (unended_.emplace(id, Cursor{.sent = wanted.after_sequence()}).second) {
        ids.push_back(id);
      }
    }
    // Subscribing before the first read leaves no gap between the two.
    EventFeed::Subscription subscription(feed, ids);
    for (const std::string& id : ids) {
      send_history(id);
    }
    while (receiving_ && !unended_.empty() && stream_.is_open()) {
      send_places_if_due();
      const Duration until_places = places_due_ - std::chrono::steady_clock::now();
      const EventFeed::News news =
          places_stale_ ? subscription.take(std::min(until_places, receiver_check_interval), false)
                        : subscription.take(receiver_check_interval);
      send_news(news);
      if (news.closed && !unended_.empty()) {
        fail(ErrorKind::unavailable, "the daemon is stopping");
      }
    }
  }

 private:
  struct Cursor {
    std::uint32_t sent = 0;
    bool queued = false;
    std::optional<std::uint32_t> place_sent;
  };

  void send(const v1::JobEvent& event) { receiving_ = receiving_ && stream_.send(event); }

  void send_history(const std::string& id) {
    const storage::StoredJob stored = jobs_.get(id);
    Cursor& cursor = unended_.at(id);
    if (cursor.sent > stored.last_sequence) {
      fail(ErrorKind::invalid_input, "job {:.8} has had {} events, so none can follow number {}",
           id, stored.last_sequence, cursor.sent);
    }
    cursor.queued = stored.job.state() == v1::JOB_STATE_QUEUED;
    send_stored(id, stored.last_sequence);
    if (storage::has_ended(stored.job)) {
      unended_.erase(id);
    }
  }

  void send_stored(const std::string& id, std::uint32_t last) {
    const auto found = unended_.find(id);
    if (found == unended_.end()) {
      return;
    }
    Cursor& cursor = found->second;
    bool ended = false;
    while (receiving_ && cursor.sent < last) {
      const std::vector<v1::JobEvent> events = jobs_.events(id, cursor.sent + 1, last);
      if (events.empty()) {
        fail(ErrorKind::internal, "the database lacks events of job {:.8}", id);
      }
      for (const v1::JobEvent& event : events) {
        send(event);
        cursor.sent = event.sequence();
        cursor.queued = event.job().state() == v1::JOB_STATE_QUEUED;
        ended = event.has_job() && storage::has_ended(event.job());
      }
    }
    if (ended) {
      unended_.erase(found);
    }
  }

  void send_news(const EventFeed::News& news) {
    for (const EventFeed::LiveEvent& live : news.live) {
      const std::string& id = live.event->job_id();
      send_stored(id, live.after_sequence);
      const auto found = unended_.find(id);
      if (found != unended_.end() && found->second.sent == live.after_sequence) {
        send(*live.event);
      }
    }
    for (const auto& [id, last] : news.last_sequences) {
      send_stored(id, last);
    }
    places_stale_ = places_stale_ || news.queue_moved;
  }

  void send_places_if_due() {
    const auto now = std::chrono::steady_clock::now();
    if (!places_stale_ || now < places_due_) {
      return;
    }
    places_stale_ = false;
    std::vector<std::string> queued;
    for (const auto& [id, cursor] : unended_) {
      if (cursor.queued) {
        queued.push_back(id);
      }
    }
    places_due_ = now + std::clamp(interval_per_place * std::ssize(queued), place_interval,
                                   longest_place_interval);
    if (queued.empty()) {
      return;
    }
    const auto places = places_(queued);
    for (std::size_t i = 0; i < queued.size() && receiving_; ++i) {
      send_place(queued[i], places[i]);
    }
  }

  void send_place(const std::string& id, std::optional<std::uint32_t> place) {
    if (!place || std::exchange(unended_.at(id).place_sent, place) == place) {
      return;
    }
    v1::JobEvent event;
    event.set_job_id(id);
    *event.mutable_job() = jobs_.get(id).job;
    event.mutable_job()->set_jobs_ahead(*place);
    if (event.job().state() == v1::JOB_STATE_QUEUED) {
      send(event);
    }
  }

  const storage::JobStore& jobs_;
  const QueuePlaces& places_;
  const Stream<v1::JobEvent>& stream_;
  std::map<std::string, Cursor> unended_;
  bool receiving_ = true;
  bool places_stale_ = true;
  std::chrono::steady_clock::time_point places_due_;
};

}  // namespace

void check_watch_request(const v1::WatchJobsRequest& request) {
  if (request.jobs().empty()) {
    fail(ErrorKind::invalid_input, "name at least one job to watch");
  }
  if (request.jobs_size() > max_watched_jobs) {
    fail(ErrorKind::over_limit, "one call can watch at most {} jobs", max_watched_jobs);
  }
}

void stream_job_events(const storage::JobStore& jobs, EventFeed& feed, const QueuePlaces& places,
                       const v1::WatchJobsRequest& request, const Stream<v1::JobEvent>& stream) {
  check_watch_request(request);
  Watch(jobs, places, stream).run(feed, request);
}

}  // namespace benchd::server
