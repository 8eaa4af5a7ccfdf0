#pragma once

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <utility>  // Boost 1.74's Asio needs it first

#include "server/base/config.h"

namespace benchd::server {

// clang-format off
// clang-format on

// One thread runs the daemon's loop, and only that thread touches the queue, the running workers
// and the timers.
using EventLoop = boost::asio::io_context;

// From another thread: runs `function` on the loop, and returns or throws what it does.
template <typename Function>
auto call_on(EventLoop& loop, Function function) {
  const auto task =
      std::make_shared<std::packaged_task<decltype(function())()>>(std::move(function));
  auto outcome = task->get_future();
  boost::asio::post(loop, [task] { (*task)(); });
  return outcome.get();
}

// A timer whose action never runs once it is reset, cleared or destroyed. Asio's own may still
// deliver an expiry that it had already queued.
class Alarm {
 public:
  explicit Alarm(EventLoop& loop) : timer_(loop) {}

  void set(Duration delay, std::function<void()> action);
  void clear();

 private:
  boost::asio::steady_timer timer_;
  std::shared_ptr<std::function<void()>> action_;
};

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
