#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "benchd/v1/job.pb.h"
#include "server/base/config.h"

namespace benchd::server {

// Tells watchers what is new. Publishing never waits for one, and what one has not taken stays
// bounded: of stored events only the latest number is kept, and old live events are dropped.
class EventFeed {
 public:
  struct LiveEvent {
    // The stored event that it follows.
    std::uint32_t after_sequence;
    std::shared_ptr<const v1::JobEvent> event;
    std::size_t bytes;
  };

  struct News {
    std::deque<LiveEvent> live;
    // By job id.
    std::map<std::string, std::uint32_t> last_sequences;
    bool queue_moved = false;
    // The daemon is stopping, and there will be no more.
    bool closed = false;
  };

  class Subscription {
   public:
    Subscription(EventFeed& feed, std::vector<std::string> job_ids);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

    // Returns as soon as there is news, or with none after `patience`. A move of the queue may
    // be left to come with other news.
    News take(Duration patience, bool wakes_at_move = true);

   private:
    friend class EventFeed;

    EventFeed& feed_;
    std::vector<std::string> job_ids_;
    std::condition_variable changed_;
    News news_;
    std::size_t live_bytes_ = 0;
    bool wakes_at_move_ = true;
  };

  // In place of a job's id: its subscriber is woken by the stored events of every job.
  static constexpr const char* any_job = "";
  static constexpr std::size_t max_live_bytes = std::size_t{256} << 10;

  void publish_stored(const std::string& job_id, std::uint32_t sequence);
  void publish_live(v1::JobEvent event, std::uint32_t after_sequence);
  void publish_queue_moved();
  void close();

 private:
  const std::set<Subscription*>& subscribers_of(const std::string& job_id) const;

  std::mutex mutex_;
  std::set<Subscription*> subscribers_;
  std::unordered_map<std::string, std::set<Subscription*>> by_job_;
  bool closed_ = false;
};

// The sending half of a call, whatever its transport.
template <typename Message>
struct Stream {
  // May wait for a slow receiver. False once the receiver has gone.
  std::function<bool(const Message&)> send;
  std::function<bool()> is_open;
};

}  // namespace benchd::server
