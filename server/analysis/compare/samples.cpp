#include "server/analysis/compare/samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/container_hash/hash.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>
#include <tuple>
#include <unordered_map>

#include "server/analysis/compare/compare.h"

namespace benchd::server {
namespace {

// Two-sided, at 5%. Rounding the degrees of freedom down errs on the side of caution.
double critical_t(double degrees) {
  static const auto table = [] {
    std::array<double, 2 * runs_compared> values{};
    for (std::size_t i = 0; i < values.size(); ++i) {
      values.at(i) = quantile(boost::math::students_t(static_cast<double>(i + 1)), 0.975);
    }
    return values;
  }();
  return table.at(std::clamp<std::size_t>(static_cast<std::size_t>(degrees), 1, table.size()) - 1);
}

// Of the median's logarithm. From three runs on a median varies more than a mean, by up to pi / 2.
double median_variance(const RunSample& sample) {
  return (sample.count > 2 ? std::numbers::pi / 2 : 1) * sample.deviation * sample.deviation /
         static_cast<double>(sample.count);
}

// The logarithms of the least and the greatest speed that is usual for it.
std::pair<double, double> usual_speeds(const RunSample& sample) {
  const double time_low = sample.newest->time_ci95_low;
  const double time_high = sample.newest->time_ci95_high;
  if (sample.count == 1 && time_low > 0 && time_high > 0) {
    return {sample.log_speed - std::log(time_high), sample.log_speed - std::log(time_low)};
  }
  const double low = std::log(sample.low_quartile);
  const double high = std::log(sample.high_quartile);
  const bool is_time = sample.series->direction == v1::DIRECTION_LOWER_IS_BETTER;
  return is_time ? std::pair(-high, -low) : std::pair(low, high);
}

bool is_rankable(const storage::Run& run) { return std::isnormal(run.value) && run.value > 0; }

// `values` is scratch space.
std::optional<RunSample> sample_history(const storage::History& history, Omissions& omissions,
                                        std::size_t fewest_runs, std::vector<double>& values) {
  const auto is_contended = [](const storage::Run& run) {
    return has_trait(run, storage::Trait::contended);
  };
  const auto undisturbed = std::ranges::count_if(history.runs, [&](const storage::Run& run) {
    return is_rankable(run) && !is_contended(run);
  });
  RunSample sample{.series = &history.series,
                   .device = key_of_device(history.series),
                   .runs = history.runs,
                   .is_contended = std::cmp_less(undisturbed, fewest_runs) &&
                                   undisturbed < std::ranges::count_if(history.runs, is_rankable)};
  values.clear();
  for (const storage::Run& run : std::views::reverse(history.runs)) {
    if (run.status != v1::RESULT_STATUS_OK) {
      ++omissions.unsound_runs;
    } else if (!is_rankable(run)) {
      ++omissions.headless_runs;
    } else if (is_contended(run) && !sample.is_contended) {
      ++omissions.contended_runs;
    } else if (values.size() < runs_compared) {
      sample.newest = values.empty() ? &run : sample.newest;
      values.push_back(run.value);
    }
  }
  if (values.empty()) {
    return std::nullopt;
  }
  measure_sample(values, sample);
  return sample;
}

auto revisions_of(const storage::History* history) {
  return std::pair(history->series.variant_revision, history->series.harness_revision);
}

auto code_on_device(const storage::History* history) {
  const storage::Series& series = history->series;
  return std::tie(series.device_id, series.problem_key, series.node_id, series.backend,
                  series.platform, series.variant);
}

// Those of the revision that ran last, which after a downgrade is not the highest.
std::vector<const storage::History*> current_histories(
    const std::vector<storage::History>& histories) {
  using Entry = const storage::History*;
  const auto hash = [](Entry history) {
    return std::hash<std::string>()(history->series.device_id) ^
           std::hash<std::string>()(history->series.problem_key);
  };
  const auto same_code = [](Entry a, Entry b) { return code_on_device(a) == code_on_device(b); };
  std::unordered_map<Entry, Entry, decltype(hash), decltype(same_code)> newest(histories.size());
  std::vector<const Entry*> newest_of_each;
  newest_of_each.reserve(histories.size());
  for (const storage::History& history : histories) {
    Entry& known = newest.try_emplace(&history, &history).first->second;
    known = recency_of(history.runs.back()) > recency_of(known->runs.back()) ? &history : known;
    newest_of_each.push_back(&known);
  }
  std::vector<Entry> current;
  for (std::size_t i = 0; i < histories.size(); ++i) {
    if (revisions_of(&histories[i]) == revisions_of(*newest_of_each[i])) {
      current.push_back(&histories[i]);
    }
  }
  return current;
}

}  // namespace

DeviceKey key_of_device(const storage::Series& series) {
  std::size_t hash = std::hash<std::string>()(series.node_id);
  boost::hash_combine(hash, std::hash<std::string>()(series.device_id));
  return {.hash = hash, .node_id = series.node_id, .device_id = series.device_id};
}

void measure_sample(std::vector<double>& values, RunSample& sample) {
  std::ranges::sort(values);
  sample.count = values.size();
  sample.median = std::midpoint(values[(sample.count - 1) / 2], values[sample.count / 2]);
  sample.low_quartile = values[(sample.count - 1) / 4];
  sample.high_quartile = values[sample.count - 1 - (sample.count - 1) / 4];
  const double centre = std::log(sample.median);
  sample.log_speed = sample.series->direction == v1::DIRECTION_LOWER_IS_BETTER ? -centre : centre;
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    const double offset = std::log(value) - centre;
    sum += offset;
    squares += offset * offset;
  }
  if (const auto count = static_cast<double>(sample.count); count > 1) {
    sample.deviation = std::sqrt(std::max(0.0, squares - sum * sum / count) / (count - 1));
  }
}

Omissions& Omissions::operator+=(const Omissions& more) {
  contended_runs += more.contended_runs;
  contended_series += more.contended_series;
  unsound_runs += more.unsound_runs;
  headless_runs += more.headless_runs;
  superseded_series += more.superseded_series;
  return *this;
}

std::vector<RunSample> sample_runs(const std::vector<storage::History>& histories,
                                   Omissions& omissions, std::size_t fewest_runs) {
  const std::vector<const storage::History*> current = current_histories(histories);
  omissions.superseded_series += histories.size() - current.size();
  std::vector<RunSample> samples;
  samples.reserve(current.size());
  std::vector<double> values;
  for (const storage::History* history : current) {
    if (const auto sample = sample_history(*history, omissions, fewest_runs, values)) {
      samples.push_back(*sample);
      omissions.contended_series += sample->is_contended ? 1 : 0;
    }
  }
  return samples;
}

std::vector<std::string> describe_omissions(const Omissions& omissions) {
  std::vector<std::string> notes;
  const auto leave_out = [&](std::size_t count, std::string_view kind, std::string_view why) {
    if (count > 0) {
      notes.push_back(
          fmt::format("Left out {} {}run{}{}.", count, kind, count == 1 ? "" : "s", why));
    }
  };
  leave_out(omissions.unsound_runs, "invalid or failed ", "");
  leave_out(omissions.contended_runs, "contended ", "");
  leave_out(omissions.headless_runs, "", " with no headline figure to rank by");
  if (omissions.contended_series > 0) {
    notes.push_back(fmt::format(
        "For {} series there were only contended runs, or too few others; those may be slow.",
        omissions.contended_series));
  }
  if (omissions.superseded_series > 0) {
    notes.push_back(fmt::format("Left out {} series of a revision that has since been replaced.",
                                omissions.superseded_series));
  }
  return notes;
}

bool is_better_sample(const RunSample& a, const RunSample& b) {
  return a.is_contended == b.is_contended ? a.log_speed > b.log_speed : b.is_contended;
}

double interval_factor(const RunSample& sample) {
  constexpr double widest_log = 20;  // keeps the interval finite
  return std::exp(std::min(widest_log, critical_t(static_cast<double>(sample.count - 1)) *
                                           std::sqrt(median_variance(sample))));
}

// Welch's test.
std::optional<bool> differ_significantly(const RunSample& a, const RunSample& b) {
  if (a.count < 2 || b.count < 2) {
    return std::nullopt;
  }
  const double gap = std::abs(a.log_speed - b.log_speed);
  const double of_a = median_variance(a);
  const double of_b = median_variance(b);
  const double both = of_a + of_b;
  if (both == 0) {
    return gap > 0;
  }
  const double degrees = both * both /
                         (of_a * of_a / static_cast<double>(a.count - 1) +
                          of_b * of_b / static_cast<double>(b.count - 1));
  return gap > critical_t(degrees + 1e-9) * std::sqrt(both);
}

std::optional<bool> differ_clearly(const RunSample& a, const RunSample& b) {
  // Runs differ more than the samples of one, so intervals that merely do not meet prove nothing.
  constexpr double margin = 0.1;
  const auto [a_low, a_high] = usual_speeds(a);
  const auto [b_low, b_high] = usual_speeds(b);
  if (std::max(a_low - b_high, b_low - a_high) > std::log1p(margin)) {
    return true;
  }
  return differ_significantly(a, b);
}

}  // namespace benchd::server
