#include "server/analysis/health/steps.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace benchd::server {
namespace {

// Less than 3% does not matter, however sure it is.
constexpr double least_step = 0.03;
// A change that this many runs have not confirmed is no longer a suspect.
constexpr std::size_t recent_runs = 10;
// A faster level becomes the normal one once it has been held for this many runs.
constexpr std::size_t lasting_runs = 10;
constexpr std::size_t recovery_runs = 3;
// Bounds the work on a history that never settles.
constexpr int deepest_split = 12;

struct Split {
  std::size_t at = 0;
  double change = 0;
  double evidence = 0;
};

// Runs at one level.
struct Stretch {
  std::size_t begin = 0;
  std::size_t size = 0;
  double level = 0;
};

class StepFinder {
 public:
  StepFinder(Levels runs, const NoisePool& pool, std::size_t series_count)
      : runs_(runs), pool_(pool), noise_(pool.noise_of(runs)), series_count_(series_count) {
    divide(0, runs.size(), 0);
  }

  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }
  // An unconfirmed change among the newest runs.
  [[nodiscard]] const std::optional<Split>& suspect() const { return suspect_; }
  [[nodiscard]] double noise() const { return noise_; }

 private:
  // Binary segmentation: split where a step is confirmed, and look again on either side.
  void divide(std::size_t begin, std::size_t end, int depth) {
    const Levels runs = runs_.subspan(begin, end - begin);
    const double level = median_level(runs);
    std::optional<Split> recent;
    for (const std::size_t candidate : candidates(runs, level)) {
      const Split split = weigh(runs, level, candidate);
      if (depth < deepest_split && is_confirmed(split, runs.size())) {
        divide(begin, begin + split.at, depth + 1);
        divide(begin + split.at, end, depth + 1);
        return;
      }
      if (is_suspect(split, runs.size())) {
        recent = Split{begin + split.at, split.change, split.evidence};
      }
    }
    stretches_.push_back({begin, runs.size(), level});
    suspect_ = recent;
  }

  // Where the cumulative sum departs most from a straight line: anywhere, and among the newest
  // runs.
  [[nodiscard]] std::vector<std::size_t> candidates(Levels runs, double level) const {
    std::vector<double> sums(runs.size() + 1);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      sums[i + 1] = sums[i] + std::asinh((runs[i] - level) / noise_);
    }
    std::vector<std::size_t> found;
    const auto count = static_cast<double>(runs.size());
    double best = 2.25;  // a step that departs by under 1.5 deviations is not worth weighing
    std::size_t best_at = 0;
    for (std::size_t at = runs.size() - 1; at > 0; --at) {
      const auto before = static_cast<double>(at);
      const double departure = sums[at] - sums.back() * before / count;
      const double score = departure * departure * count / (before * (count - before));
      if (score > best) {
        best = score;
        best_at = at;
      }
      const bool ends_a_search = at == 1 || runs.size() - at == recent_runs;
      if (ends_a_search && best_at != 0 && (found.empty() || found.front() != best_at)) {
        found.insert(found.begin(), best_at);
      }
    }
    return found;
  }

  [[nodiscard]] Split weigh(Levels runs, double level, std::size_t near) const {
    const double before = median_level(runs.first(near));
    const double after = median_level(runs.subspan(near));
    if (std::abs(after - before) < least_step) {
      return {};
    }
    const std::size_t at = likeliest_place(runs, before, after);
    const Levels earlier = runs.first(at);
    const Levels later = runs.subspan(at);
    const double change = median_level(later) - median_level(earlier);
    // A series that wanders differs more over time than from one run to the next.
    const double noise = std::max(noise_, wander(at >= later.size() ? earlier : later));
    const double one_level = std::min(
        {misfit(runs, level, noise), misfit(runs, before, noise), misfit(runs, after, noise)});
    const double two_levels = misfit(earlier, before, noise) + misfit(later, after, noise);
    const auto witnesses = static_cast<double>(std::min(at, later.size()));
    return {at, change,
            std::min(one_level - two_levels, witnesses * pool_.most_evidence_per_run(change))};
  }

  [[nodiscard]] std::size_t likeliest_place(Levels runs, double before, double after) const {
    std::size_t best_at = 1;
    double best = 0;
    double sum = 0;
    for (std::size_t at = 2; at < runs.size(); ++at) {
      const Levels run = runs.subspan(at - 1, 1);
      sum += misfit(run, before, noise_) - misfit(run, after, noise_);
      if (sum < best) {
        best = sum;
        best_at = at;
      }
    }
    return best_at;
  }

  static double wander(Levels runs) {
    const double level = median_level(runs);
    std::vector<double> distances(runs.size());
    std::ranges::transform(runs, distances.begin(),
                           [level](double run) { return std::abs(run - level); });
    return spread_from(std::move(distances));
  }

  [[nodiscard]] bool is_confirmed(const Split& split, std::size_t count) const {
    const std::size_t spared = std::abs(split.change) >= gross_change ? 1 : 0;
    // Each series is searched in several places, though neighbouring ones are much the same test.
    const auto places = static_cast<std::size_t>(std::sqrt(static_cast<double>(count)));
    return std::abs(split.change) >= least_step && split.at + spared >= 2 &&
           count - split.at + spared >= 3 &&
           split.evidence >= confirming_evidence(series_count_ * places);
  }

  [[nodiscard]] bool is_suspect(const Split& split, std::size_t count) const {
    const std::size_t since = count - split.at;
    return std::abs(split.change) >= least_step && since <= recent_runs &&
           split.evidence >= suspect_evidence(series_count_) + std::log(static_cast<double>(since));
  }

  Levels runs_;
  const NoisePool& pool_;
  double noise_;
  std::size_t series_count_;
  std::vector<Stretch> stretches_;
  std::optional<Split> suspect_;
};

// The present level against the best that was held for long, or else against the first.
Shift shift_of(std::span<const Stretch> stretches, double noise) {
  const Stretch& present = stretches.back();
  // Levels that were never compared directly are known only as well as their runs allow.
  const auto differs = [&](const Stretch& one, const Stretch& other) {
    const double error =
        noise * std::sqrt(1 / static_cast<double>(one.size) + 1 / static_cast<double>(other.size));
    const bool are_neighbours = &other == &one + 1;
    return std::abs(other.level - one.level) >=
           std::max(least_step, are_neighbours ? 0 : 4 * error);
  };
  const Stretch* normal = &stretches.front();
  for (const Stretch& stretch : stretches) {
    if (stretch.size >= lasting_runs && stretch.level > std::max(normal->level, present.level) &&
        differs(stretch, present)) {
      normal = &stretch;
    }
  }
  if (!differs(*normal, present)) {
    return {};
  }
  // After several steps, the one that counts took it most of the way.
  const double change = present.level - normal->level;
  const Stretch* first = &present;
  while (((first - 1)->level - normal->level) / change > 0.5) {
    --first;
  }
  return {Certainty::confirmed, change, first->begin};
}

// Going back to a known level is no surprise, so it needs less proof than leaving it.
bool has_recovered(Levels runs, const Stretch& present, double change, double noise) {
  if (present.size <= recovery_runs) {
    return false;
  }
  const Levels newest = runs.last(recovery_runs);
  const double normal = present.level - change;
  return std::abs(median_level(newest) - normal) < std::max(least_step, 2 * noise) &&
         misfit(newest, present.level, noise) - misfit(newest, normal, noise) > 6 &&
         std::ranges::all_of(newest, [&](double run) { return (run - normal) / change < 0.5; });
}

}  // namespace

Course follow_course(Levels runs, const NoisePool& pool, std::size_t series_count) {
  const StepFinder finder(runs, pool, series_count);
  const Stretch& present = finder.stretches().back();
  const std::optional<Split>& suspect = finder.suspect();
  Course course{.shift = shift_of(finder.stretches(), finder.noise()),
                .present_begin = present.begin,
                .newest_begin = suspect ? suspect->at : present.begin,
                .noise = finder.noise()};
  if (course.shift.certainty == Certainty::none) {
    if (suspect) {
      course.shift = {Certainty::suspected, suspect->change, suspect->at};
    }
  } else if (has_recovered(runs, present, course.shift.change, course.noise)) {
    course.shift = {};
    course.present_begin = runs.size() - recovery_runs;
    course.newest_begin = course.present_begin;
  } else if (suspect && course.shift.change > 0 &&
             course.shift.change + suspect->change < -least_step) {
    // Having been faster must not hide that it may now be slower.
    course.shift = {Certainty::suspected, course.shift.change + suspect->change, suspect->at};
  }
  return course;
}

}  // namespace benchd::server
