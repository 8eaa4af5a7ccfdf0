#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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

}  // namespace benchd::server::http
