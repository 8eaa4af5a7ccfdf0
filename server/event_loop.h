#pragma once

// clang-format off
#include <utility>  // Boost 1.74's Asio needs it first
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
// clang-format on

#include <functional>
#include <future>
#include <memory>

#include "server/config.h"

namespace benchd::server {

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

}  // namespace benchd::server
