#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/api/service/service.h"

namespace benchd::server::http {

// One whose name ends in "_total" is a counter, and any other a gauge.
struct Metric {
  std::string_view name;
  std::string_view help;
};

using Labels = std::vector<std::pair<std::string_view, std::string>>;

// Prometheus's text format. Any text may be a label's value, and its size stays bounded.
class Exposition {
 public:
  static constexpr std::size_t max_samples_per_metric = 20'000;
  static constexpr std::size_t max_label_bytes = 255;

  // Past the limit, or with the labels of an earlier one, a sample is left out.
  void add(const Metric& metric, const Labels& labels, double value);

  [[nodiscard]] std::size_t left_out() const { return left_out_; }
  [[nodiscard]] std::string text() const;

 private:
  struct Samples {
    std::string_view help;
    std::map<std::string, double> by_labels;
  };

  std::map<std::string_view, Samples> by_name_;
  std::size_t left_out_ = 0;
};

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

  // From any thread. A text is never kept from one `edition` to another.
  std::string get(const std::string& edition, const std::function<std::string()>& make);

 private:
  std::function<Time()> now_;
  std::mutex mutex_;
  std::string edition_;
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
