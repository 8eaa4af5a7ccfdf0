#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>

#include "server/http/exposition.h"
#include "server/service/service.h"

namespace benchd::server::http {

// The state of the nodes, their queues and their devices.
void add_fleet_metrics(Exposition& exposition, const v1::ListNodesResponse& fleet);
// The verdicts, and the latest rate of each series.
void add_health_metrics(Exposition& exposition, const v1::CheckHealthResponse& health);

// Keeps a text for longer the longer it took to make, so that making it takes next to nothing from
// the benchmarks on this node. One that was quick to make is not kept.
class CostlyText {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit CostlyText(std::function<Time()> now = std::chrono::steady_clock::now)
      : now_(std::move(now)) {}

  // From any thread.
  std::string get(const std::function<std::string()>& make);

 private:
  std::function<Time()> now_;
  std::mutex mutex_;
  std::string text_;
  Time good_until_;
};

// What /metrics says.
class Metrics {
 public:
  std::string text(Service& service);

 private:
  CostlyText history_;
};

}  // namespace benchd::server::http
