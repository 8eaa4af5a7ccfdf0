#include "server/node/queue/event_feed.h"

#include <utility>

namespace benchd::server {

EventFeed::Subscription::Subscription(EventFeed& feed, std::vector<std::string> job_ids)
    : feed_(feed), job_ids_(std::move(job_ids)) {
  const std::scoped_lock lock(feed_.mutex_);
  feed_.subscribers_.insert(this);
  for (const std::string& id : job_ids_) {
    feed_.by_job_[id].insert(this);
  }
}

EventFeed::Subscription::~Subscription() {
  const std::scoped_lock lock(feed_.mutex_);
  feed_.subscribers_.erase(this);
  for (const std::string& id : job_ids_) {
    std::set<Subscription*>& others = feed_.by_job_[id];
    others.erase(this);
    if (others.empty()) {
      feed_.by_job_.erase(id);
    }
  }
}

EventFeed::News EventFeed::Subscription::take(Duration patience, bool wakes_at_move) {
  std::unique_lock lock(feed_.mutex_);
  wakes_at_move_ = wakes_at_move;
  changed_.wait_for(lock, patience, [this] {
    return !news_.live.empty() || !news_.last_sequences.empty() ||
           (news_.queue_moved && wakes_at_move_) || feed_.closed_;
  });
  news_.closed = feed_.closed_;
  live_bytes_ = 0;
  return std::exchange(news_, {});
}

void EventFeed::publish_stored(const std::string& job_id, std::uint32_t sequence) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& key : {job_id, std::string(any_job)}) {
    for (Subscription* subscriber : subscribers_of(key)) {
      subscriber->news_.last_sequences[key] = sequence;
      subscriber->changed_.notify_one();
    }
  }
}

void EventFeed::publish_live(v1::JobEvent event, std::uint32_t after_sequence) {
  const std::size_t bytes = event.SpaceUsedLong();
  const LiveEvent live{after_sequence, std::make_shared<v1::JobEvent>(std::move(event)), bytes};
  const std::scoped_lock lock(mutex_);
  for (Subscription* subscriber : subscribers_of(live.event->job_id())) {
    std::deque<LiveEvent>& waiting = subscriber->news_.live;
    waiting.push_back(live);
    subscriber->live_bytes_ += bytes;
    while (subscriber->live_bytes_ > max_live_bytes) {
      subscriber->live_bytes_ -= waiting.front().bytes;
      waiting.pop_front();
    }
    subscriber->changed_.notify_one();
  }
}

void EventFeed::publish_queue_moved() {
  const std::scoped_lock lock(mutex_);
  for (Subscription* subscriber : subscribers_) {
    subscriber->news_.queue_moved = true;
    if (subscriber->wakes_at_move_) {
      subscriber->changed_.notify_one();
    }
  }
}

void EventFeed::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (Subscription* subscriber : subscribers_) {
    subscriber->changed_.notify_one();
  }
}

const std::set<EventFeed::Subscription*>& EventFeed::subscribers_of(
    const std::string& job_id) const {
  static const std::set<Subscription*> nobody;
  const auto found = by_job_.find(job_id);
  return found == by_job_.end() ? nobody : found->second;
}

}  // namespace benchd::server
