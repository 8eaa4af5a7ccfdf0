#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/series_store.h"

// The statistics that both kinds of comparison rest on.
namespace benchd::server {

// The runs of one series that count. It points into its history.
struct RunSample {
  const storage::Series* series = nullptr;
  const storage::Run* newest = nullptr;
  std::span<const storage::Run> runs;  // its whole history
  std::size_t count = 0;
  double median = 0;
  // Of the logarithms of the values. 0 for a single run.
  double deviation = 0;
  // The logarithm of its speed: more is better, whatever the metric's direction.
  double log_speed = 0;
  bool is_contended = false;
};

// What sampling left out.
struct Omissions {
  std::size_t contended_runs = 0;
  std::size_t contended_series = 0;  // these were used, having no other runs
  std::size_t unsound_runs = 0;      // invalid or failed
  std::size_t headless_runs = 0;
  std::size_t superseded_series = 0;
};

// One for each series with a valid run, unless its device has since run another revision of it.
std::vector<RunSample> sample_runs(const std::vector<storage::History>& histories,
                                   Omissions& omissions);
std::vector<std::string> describe_omissions(const Omissions& omissions);

// Whether `a` should stand for a device rather than `b`.
bool is_better_sample(const RunSample& a, const RunSample& b);
// The factor either way of the median's 95% interval. It needs two runs.
double interval_factor(const RunSample& sample);
// Nothing unless each has two runs.
std::optional<bool> differ_significantly(const RunSample& a, const RunSample& b);

}  // namespace benchd::server
