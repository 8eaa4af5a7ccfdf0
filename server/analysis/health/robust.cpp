#include "server/analysis/health/robust.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace benchd::server {
namespace {

// How many runs the assumed noise is worth.
constexpr double assumed_noise_weight = 2;
// How many of a series' own runs the pool is worth.
constexpr double pool_weight = 15;
// Noise changes as machines age, and older runs would only cost time.
constexpr std::size_t noise_window = 100;
constexpr double least_stray = 0.015;

double median_in_place(std::vector<double>& values) {
  double* const first = values.data();
  double* const middle = first + values.size() / 2;
  std::nth_element(first, middle, first + values.size());
  return values.size() % 2 == 1 ? *middle : (*middle + *std::max_element(first, middle)) / 2;
}

Levels noise_window_of(Levels runs) { return runs.last(std::min(runs.size(), noise_window)); }

// Unlike distances from a median, these are hardly moved by a step.
void add_successive_distances(Levels runs, std::vector<double>& distances) {
  for (std::size_t i = 1; i < runs.size(); ++i) {
    distances.push_back(std::abs(runs[i] - runs[i - 1]) / std::numbers::sqrt2);
  }
}

}  // namespace

double median_level(Levels values) {
  std::vector<double> copy(values.begin(), values.end());
  return median_in_place(copy);
}

double spread_from(std::vector<double> distances) {
  constexpr double median_to_deviation = 1.4826;
  return distances.empty() ? 0 : median_to_deviation * median_in_place(distances);
}

double blend_noise(double noise, double weight, double prior, double prior_weight) {
  return std::sqrt((weight * noise * noise + prior_weight * prior * prior) /
                   (weight + prior_weight));
}

double misfit(Levels runs, double level, double noise) {
  double sum = 0;
  for (const double run : runs) {
    const double distance = (run - level) / noise;
    sum += 2 * std::log(1 + distance * distance / 3);
  }
  return sum;
}

// Chance gives evidence above x about once in e^x tests, so this allows one check in 1,000 a false
// alarm. The rest of the 1% is kept for noise that is misjudged or has worse tails.
double confirming_evidence(std::size_t tests) {
  return std::log(1000 * static_cast<double>(std::max<std::size_t>(tests, 1)));
}

double suspect_evidence(std::size_t tests) { return 1.5 + confirming_evidence(tests) / 5; }

NoisePool::NoisePool(std::span<const Levels> series, double assumed) {
  std::vector<double> distances;
  for (const Levels all_runs : series) {
    const Levels runs = noise_window_of(all_runs);
    add_successive_distances(runs, distances);
    for (std::size_t i = 1; i + 1 < runs.size(); ++i) {
      const double stray = std::max(std::min(runs[i - 1], runs[i + 1]) - runs[i],
                                    runs[i] - std::max(runs[i - 1], runs[i + 1]));
      if (stray > least_stray) {
        strays_.push_back(stray);
      }
      ++run_count_;
    }
  }
  std::ranges::sort(strays_);
  const auto weight = static_cast<double>(distances.size());
  noise_ = blend_noise(spread_from(std::move(distances)), weight, assumed, assumed_noise_weight);
}

double NoisePool::noise_of(Levels runs) const {
  std::vector<double> distances;
  distances.reserve(noise_window);
  add_successive_distances(noise_window_of(runs), distances);
  // The median of fewer may be the very step that is being looked for.
  if (distances.size() < 3) {
    return std::max(noise_, least_noise);
  }
  const auto weight = static_cast<double>(distances.size());
  const double own = spread_from(std::move(distances));
  return std::max({own, blend_noise(own, weight, noise_, pool_weight), least_noise});
}

double NoisePool::most_evidence_per_run(double change) const {
  const auto as_far = strays_.end() - std::ranges::lower_bound(strays_, std::abs(change) / 2);
  // One alone says nothing of how often.
  return as_far < 2 ? std::numeric_limits<double>::infinity()
                    : std::log(static_cast<double>(run_count_) / static_cast<double>(as_far - 1));
}

}  // namespace benchd::server
