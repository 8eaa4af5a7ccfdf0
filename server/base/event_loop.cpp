#include "server/base/event_loop.h"

namespace benchd::server {

void Alarm::set(Duration delay, std::function<void()> action) {
  action_ = std::make_shared<std::function<void()>>(std::move(action));
  timer_.expires_after(delay);
  timer_.async_wait([wanted = std::weak_ptr(action_)](const boost::system::error_code&) {
    if (const auto due = wanted.lock()) {
      (*due)();
    }
  });
}

void Alarm::clear() {
  action_.reset();
  timer_.cancel();
}

Activity::Activity(EventLoop& loop, std::optional<Duration> limit, std::function<void()> on_idle,
                   std::function<void()> tidy)
    : loop_(loop),
      limit_(limit),
      on_idle_(std::move(on_idle)),
      idle_(loop),
      tidy_(std::move(tidy)),
      next_tidy_(loop) {}

Activity::Hold Activity::hold() {
  count(+1);
  return {this, [](Activity* activity) {
            activity->count(-1);
            activity->tidy_soon();
          }};
}

void Activity::tidy_soon() {
  if (tidy_is_due_.exchange(true)) {
    return;
  }
  boost::asio::post(loop_, [this] {
    next_tidy_.set(std::chrono::seconds(10), [this] {
      tidy_is_due_ = false;
      tidy_();
    });
  });
}

void Activity::count(int change) {
  if (!limit_) {
    return;
  }
  boost::asio::post(loop_, [this, change, limit = *limit_] {
    holds_ += change;
    if (holds_ == 0) {
      idle_.set(limit, on_idle_);
    } else {
      idle_.clear();
    }
  });
}

}  // namespace benchd::server
