#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "server/base/config.h"
#include "server/node/devices/catalog.h"
#include "server/node/workers/spawn.h"

namespace benchd::server {

// Asks every worker in the configured directories to describe itself, all at once. One that fails
// is still returned, with the reason.
std::vector<Worker> probe_workers(const Config& config, const WorkerHost& host,
                                  const std::stop_token& stop);

// Keeps the newest catalog. Any thread may use it.
class Prober {
 public:
  using Probe = std::function<std::shared_ptr<const Catalog>()>;

  // Probes once, and again after each request, until it is stopped. It announces each catalog once
  // that can be had.
  void run(const Probe& probe, const std::function<void()>& announce, const std::stop_token& stop);
  // Requests that come before a probe begins count as one.
  void request();
  // Waits for the first probe, and throws what that did.
  [[nodiscard]] std::shared_ptr<const Catalog> catalog() const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  bool requested_ = false;
  std::shared_ptr<const Catalog> catalog_;
  std::exception_ptr failure_;
};

}  // namespace benchd::server
