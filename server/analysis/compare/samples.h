#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/results/series_store.h"

// The statistics that both kinds of comparison rest on.
namespace benchd::server {

// With its node's id, since one node cannot stand in for another's device.
struct DeviceKey {
  // Of the two ids. It comes first, so that ordering seldom has to read them.
  std::size_t hash = 0;
  std::string_view node_id;
  std::string_view device_id;

  std::strong_ordering operator<=>(const DeviceKey&) const = default;
};

DeviceKey key_of_device(const storage::Series& series);

inline v1::Regime regime_of(const storage::Run& run) {
  return has_trait(run, storage::Trait::sustained) ? v1::REGIME_SUSTAINED : v1::REGIME_BURST;
}

// Greater for a later run.
inline std::pair<std::int64_t, std::int64_t> recency_of(const storage::Run& run) {
  return {run.order, run.seq};
}

// The runs of one series that count. It points into its history.
struct RunSample {
  const storage::Series* series = nullptr;
  DeviceKey device;
  const storage::Run* newest = nullptr;
  std::span<const storage::Run> runs;  // its whole history
  std::size_t count = 0;
  double median = 0;
  // Up to four runs, these are the extremes.
  double low_quartile = 0;
  double high_quartile = 0;
  // Of the logarithms of the values. 0 for a single run.
  double deviation = 0;
  // The logarithm of its speed: more is better, whatever the metric's direction.
  double log_speed = 0;
  bool is_contended = false;
};

// What sampling left out.
struct Omissions {
  std::size_t contended_runs = 0;
  std::size_t contended_series = 0;  // these were used, having too few other runs
  std::size_t unsound_runs = 0;      // invalid or failed
  std::size_t headless_runs = 0;
  std::size_t superseded_series = 0;

  Omissions& operator+=(const Omissions& more);
};

// One for each series with a valid run, unless its device has since run another revision of it.
// Contended runs count only where the others are fewer than `fewest_runs`.
std::vector<RunSample> sample_runs(const std::vector<storage::History>& histories,
                                   Omissions& omissions, std::size_t fewest_runs = 1);
std::vector<std::string> describe_omissions(const Omissions& omissions);

// The median of some values, and the deviation of their logarithms.
void measure_sample(std::vector<double>& values, RunSample& sample);

// What differ_significantly needs of each side.
inline constexpr std::size_t runs_to_judge = 2;

// Whether `a` should stand for a device rather than `b`.
bool is_better_sample(const RunSample& a, const RunSample& b);
// The factor either way of the median's 95% interval. It needs two runs.
double interval_factor(const RunSample& sample);
// Nothing unless each has two runs.
std::optional<bool> differ_significantly(const RunSample& a, const RunSample& b);
// The same, but also true if they lie too far apart for noise. So a large change is not hidden by
// there being few runs, or by a wild one.
std::optional<bool> differ_clearly(const RunSample& a, const RunSample& b);

}  // namespace benchd::server
