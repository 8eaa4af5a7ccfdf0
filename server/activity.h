#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "server/event_loop.h"

namespace benchd::server {

// Knows when the daemon has had nothing to do for a while.
class Activity {
 public:
  // The daemon is busy while any of these exists.
  using Hold = std::shared_ptr<void>;

  // The wait begins when the first hold ends. Without a `limit` it never calls `on_idle`.
  // `tidy` is called a little after a hold has ended, once for all that end meanwhile.
  Activity(EventLoop& loop, std::optional<Duration> limit, std::function<void()> on_idle,
           std::function<void()> tidy);

  // From any thread.
  [[nodiscard]] Hold hold();

 private:
  void count(int change);
  void tidy_soon();

  EventLoop& loop_;
  std::optional<Duration> limit_;
  std::function<void()> on_idle_;
  Alarm idle_;
  int holds_ = 0;
  std::function<void()> tidy_;
  Alarm next_tidy_;
  std::atomic<bool> tidy_is_due_ = false;
};

}  // namespace benchd::server
