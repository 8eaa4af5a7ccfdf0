#include "server/event_loop.h"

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

}  // namespace benchd::server
