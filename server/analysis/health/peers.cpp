#include "server/analysis/health/peers.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace benchd::server {
namespace {

// Sound devices of one model differ by a few per cent, so less than 5% is no finding. Of two
// devices nothing tells how much is usual.
constexpr double least_difference = 0.05;
constexpr double least_difference_of_two = 0.08;
constexpr double least_usual_range = 0.02;
// A few devices say little of their own spread, so this one counts as so many more.
constexpr double assumed_spread = 0.01;
constexpr double assumed_spread_weight = 6;
constexpr std::size_t compared_runs = 10;

struct Entrant {
  Levels runs;
  double noise = 0;
};

Levels newest_compared(Levels runs) { return runs.last(std::min(runs.size(), compared_runs)); }

// The median of `sorted` without one of its values.
double median_without(const std::vector<double>& sorted, double value) {
  const auto at = [&](std::size_t i) { return sorted[i] < value ? sorted[i] : sorted[i + 1]; };
  const std::size_t count = sorted.size() - 1;
  return (at((count - 1) / 2) + at(count / 2)) / 2;
}

// How far from the others the furthest of this many sound devices would be, noise apart.
double usual_range(std::span<const Entrant> entrants, const std::vector<double>& levels) {
  if (levels.size() < 3) {
    return least_usual_range;
  }
  const double centre = median_level(levels);
  std::vector<double> distances;
  std::vector<double> variances;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    distances.push_back(std::abs(levels[i] - centre));
    variances.push_back(entrants[i].noise * entrants[i].noise /
                        static_cast<double>(entrants[i].runs.size()));
  }
  const double spread = spread_from(std::move(distances));
  const double seen = std::sqrt(std::max(0.0, spread * spread - median_level(variances)));
  const auto count = static_cast<double>(levels.size());
  const double furthest = 0.5 + std::sqrt(2 * std::log(count));
  return std::max(least_usual_range,
                  furthest * blend_noise(seen, count - 1, assumed_spread, assumed_spread_weight));
}

Certainty certainty_of(const Entrant& entrant, double level, double difference, double range,
                       const NoisePool& pool, std::size_t tests) {
  if (std::abs(difference) <= range) {
    return Certainty::none;
  }
  const double nearest_usual = level - difference + std::copysign(range, difference);
  const auto runs = static_cast<double>(entrant.runs.size());
  const double evidence = std::min(misfit(entrant.runs, nearest_usual, entrant.noise) -
                                       misfit(entrant.runs, level, entrant.noise),
                                   runs * pool.most_evidence_per_run(difference));
  const double enough_runs = std::abs(difference) >= gross_change ? 2 : 3;
  if (runs >= enough_runs && evidence >= confirming_evidence(tests)) {
    return Certainty::confirmed;
  }
  // Once as many runs as are ever compared have not confirmed it, more would not either.
  return entrant.runs.size() < compared_runs && evidence >= suspect_evidence(tests)
             ? Certainty::suspected
             : Certainty::none;
}

std::vector<Standing> stand(std::span<const Entrant> entrants, const NoisePool& pool,
                            std::size_t tests) {
  std::vector<Standing> standings(entrants.size());
  if (entrants.size() < 2) {
    return standings;
  }
  std::vector<double> levels(entrants.size());
  std::ranges::transform(entrants, levels.begin(),
                         [](const Entrant& entrant) { return median_level(entrant.runs); });
  std::vector<double> sorted = levels;
  std::ranges::sort(sorted);
  const double centre = median_level(sorted);
  const double range = usual_range(entrants, levels);
  double all_runs = 0;
  for (const Entrant& entrant : entrants) {
    all_runs += static_cast<double>(entrant.runs.size());
  }
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    const double others = median_without(sorted, levels[i]);
    Standing& standing = standings[i];
    standing.difference = levels[i] - others;
    standing.peer_count = entrants.size() - 1;
    // Between two, the slower is the one to look at. Among more, it must differ from most.
    const bool matters = entrants.size() == 2 ? standing.difference <= -least_difference_of_two
                                              : std::abs(levels[i] - centre) >= least_difference;
    if (matters) {
      // The others' median is uncertain too.
      const double widening =
          std::sqrt(all_runs / (all_runs - static_cast<double>(entrants[i].runs.size())));
      standing.certainty = certainty_of({entrants[i].runs, entrants[i].noise * widening}, levels[i],
                                        standing.difference, range, pool, tests);
    }
  }
  return standings;
}

// Each of a device's recent passes over its tasks as one level: the median of its distances from
// its peers. Whatever moves a whole pass together then counts once, not once for each task.
std::vector<double> passes_of(std::span<const PeerSeries> series,
                              std::span<const Standing> standings,
                              const std::vector<std::size_t>& members) {
  std::vector<std::vector<double>> by_age(compared_runs);
  for (const std::size_t member : members) {
    const Levels runs = newest_compared(series[member].runs);
    const Standing& standing = standings[member];
    // Two devices are each other's peers, which would count their distance twice.
    const double difference = standing.difference / (standing.peer_count == 1 ? 2 : 1);
    const double others = median_level(runs) - difference;
    for (std::size_t age = 0; age < runs.size(); ++age) {
      by_age[age].push_back(runs[runs.size() - 1 - age] - others);
    }
  }
  std::vector<double> passes;
  for (const std::vector<double>& pass : by_age) {
    if (2 * pass.size() > members.size()) {
      passes.insert(passes.begin(), median_level(pass));
    }
  }
  return passes;
}

void compare_across_tasks(std::span<const PeerSeries> series, std::size_t device_count,
                          std::span<Standing> standings) {
  std::map<std::size_t, std::vector<std::size_t>> by_device;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (standings[i].peer_count > 0) {
      by_device[series[i].device].push_back(i);
    }
  }
  std::vector<std::vector<double>> passes;
  std::vector<double> expected_noises;
  for (const auto& [device, members] : by_device) {
    passes.push_back(passes_of(series, standings, members));
    for (const std::size_t member : members) {
      expected_noises.push_back(series[member].noise /
                                std::sqrt(static_cast<double>(members.size())));
    }
  }
  if (passes.empty()) {
    return;
  }
  const std::vector<Levels> levels(passes.begin(), passes.end());
  const NoisePool pool(levels, median_level(expected_noises));
  std::vector<Entrant> entrants;
  entrants.reserve(levels.size());
  for (const Levels runs : levels) {
    entrants.push_back({runs, pool.noise_of(runs)});
  }
  const std::vector<Standing> overall = stand(entrants, pool, device_count);
  auto whole = overall.begin();
  for (const auto& [device, members] : by_device) {
    for (const std::size_t member : members) {
      if (standings[member].difference / whole->difference > 0.5) {
        standings[member].certainty = std::max(standings[member].certainty, whole->certainty);
      }
    }
    ++whole;
  }
}

}  // namespace

std::vector<Standing> compare_peers(std::span<const PeerSeries> series, const NoisePool& pool,
                                    std::size_t series_count, std::size_t device_count) {
  std::map<std::size_t, std::vector<std::size_t>> by_task;
  for (std::size_t i = 0; i < series.size(); ++i) {
    by_task[series[i].task].push_back(i);
  }
  std::vector<Standing> standings(series.size());
  for (const auto& [task, members] : by_task) {
    std::vector<Entrant> entrants;
    for (const std::size_t member : members) {
      entrants.push_back({newest_compared(series[member].runs), series[member].noise});
    }
    const std::vector<Standing> found = stand(entrants, pool, series_count);
    for (std::size_t i = 0; i < members.size(); ++i) {
      standings[members[i]] = found[i];
    }
  }
  compare_across_tasks(series, device_count, standings);
  return standings;
}

}  // namespace benchd::server
