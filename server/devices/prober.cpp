#include "server/devices/prober.h"

#include <spdlog/spdlog.h>

namespace benchd::server {

void Prober::run(const Probe& probe, const std::function<void()>& announce,
                 const std::stop_token& stop) {
  for (bool again = true; again;) {
    std::shared_ptr<const Catalog> probed;
    std::exception_ptr failure;
    try {
      probed = probe();
    } catch (const std::exception& error) {
      spdlog::warn("the devices were not probed: {}", error.what());
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex_);
    catalog_ = probed ? probed : catalog_;
    failure_ = failure;
    changed_.notify_all();
    announce();
    again = changed_.wait(lock, stop, [&] { return requested_; }) && !stop.stop_requested();
    requested_ = false;
  }
}

void Prober::request() {
  const std::scoped_lock lock(mutex_);
  requested_ = true;
  changed_.notify_all();
}

std::shared_ptr<const Catalog> Prober::catalog() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return catalog_ || failure_; });
  if (!catalog_) {
    std::rethrow_exception(failure_);
  }
  return catalog_;
}

}  // namespace benchd::server
