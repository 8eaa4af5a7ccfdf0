#pragma once

// Seeded histories put through the statistics of `check`, for its tests and its benchmark.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <vector>

#include "server/analysis/health/peers.h"

namespace benchd::server {

enum class Tails : std::uint8_t {
  gaussian,
  student,     // 3 degrees of freedom, and 2% is the scale: the standard deviation is 3.5%
  slow_spikes  // Gaussian, but one run in twenty loses up to 30%
};

// 2% noise, the same from every standard library.
class RunNoise {
 public:
  RunNoise(Tails tails, std::uint64_t seed) : tails_(tails), engine_(seed) {}

  double operator()() {
    double noise = 0.02 * normal();
    if (tails_ == Tails::student) {
      const double third = normal();
      noise /= std::sqrt((third * third - 2 * std::log(uniform())) / 3);
    } else if (tails_ == Tails::slow_spikes && uniform() < 0.05) {
      noise += std::log(1 - 0.3 * uniform());
    }
    return noise;
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  double uniform() { return (static_cast<double>(engine_() >> 11U) + 0.5) * 0x1p-53; }

  Tails tails_;
  std::mt19937_64 engine_;
};

// Devices of one model. Series i is task i % tasks on device i / tasks.
struct SyntheticFleet {
  // Sound devices differ by `device_spread`.
  SyntheticFleet(std::size_t devices, std::size_t task_count, std::size_t runs, RunNoise& noise,
                 double device_spread = 0.01)
      : tasks(task_count) {
    for (std::size_t device = 0; device < devices; ++device) {
      const double level = device_spread * noise.normal();
      for (std::size_t task = 0; task < tasks; ++task) {
        std::ranges::generate(series.emplace_back(runs), [&] { return level + noise(); });
      }
    }
  }

  void slow_by_a_tenth(std::size_t index, std::size_t from_run) {
    for (double& run : std::span(series[index]).subspan(from_run)) {
      run += std::log(0.9);
    }
  }

  void judge() {
    const std::vector<Levels> levels(series.begin(), series.end());
    const NoisePool pool(levels);
    std::vector<PeerSeries> peers;
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const Course& course = courses.emplace_back(follow_course(levels[i], pool, levels.size()));
      peers.push_back(
          {i / tasks, i % tasks, levels[i].subspan(course.present_begin), course.noise});
    }
    standings = compare_peers(peers, pool, levels.size(), levels.size() / tasks);
  }

  [[nodiscard]] bool is_slower(std::size_t index) const {
    const Shift& shift = courses[index].shift;
    return shift.certainty == Certainty::confirmed && shift.change < 0;
  }
  [[nodiscard]] bool is_slow_outlier(std::size_t index) const {
    return standings[index].certainty == Certainty::confirmed && standings[index].difference < 0;
  }

  std::size_t tasks;
  std::vector<std::vector<double>> series;
  std::vector<Course> courses;
  std::vector<Standing> standings;
};

// Whether a check of 1,000 unchanged series of 30 runs confirms anything, faster or slower.
inline bool raises_false_alarm(RunNoise& noise) {
  SyntheticFleet fleet(40, 25, 30, noise);
  fleet.judge();
  for (std::size_t i = 0; i < fleet.series.size(); ++i) {
    if (std::max(fleet.courses[i].shift.certainty, fleet.standings[i].certainty) ==
        Certainty::confirmed) {
      return true;
    }
  }
  return false;
}

// One in seven of 1,000 series loses 10% after 30 runs. The share that then reads slower.
inline double share_of_steps_found(RunNoise& noise, std::size_t further_runs) {
  SyntheticFleet fleet(40, 25, 30 + further_runs, noise);
  for (std::size_t i = 0; i < fleet.series.size(); i += 7) {
    fleet.slow_by_a_tenth(i, 30);
  }
  fleet.judge();
  double steps = 0;
  double found = 0;
  for (std::size_t i = 0; i < fleet.series.size(); i += 7) {
    ++steps;
    found += fleet.is_slower(i) ? 1 : 0;
  }
  return found / steps;
}

// Whether three runs of a suite single out the one device in eight that is 10% slow.
inline bool finds_slow_device(RunNoise& noise, std::size_t tasks = 10) {
  SyntheticFleet fleet(8, tasks, 3, noise);
  for (std::size_t i = 0; i < tasks; ++i) {
    fleet.slow_by_a_tenth(i, 0);
  }
  fleet.judge();
  std::vector<std::size_t> named;
  for (std::size_t i = 0; i < fleet.series.size(); ++i) {
    if (fleet.is_slow_outlier(i)) {
      named.push_back(i / tasks);
    }
  }
  return !named.empty() && named.back() == 0;
}

}  // namespace benchd::server
