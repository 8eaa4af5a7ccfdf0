#include "server/analysis/predict/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "common/model/memory_levels.h"
#include "common/text/units.h"

namespace benchd::server::predict {
namespace {

// The distance between two runs adds up the squared logarithms of the ratios of their times at the
// roof, of their intensities and of each number among their parameters; and an amount for each
// word, and for a bound, that differs. A number counts only so far, as it may have no bearing on a
// launch.
constexpr double other_number = 4;
constexpr double other_word = 6;
constexpr double other_bound = 1;
// From here on a run says too little for the errors of near ones to apply.
constexpr double far_away = 20;
// Keeps the weight of a very near run finite, and the slope of a few runs flat.
constexpr double nearness = 0.1;
constexpr double slope_damping = 0.3;

double squared(double value) { return value * value; }

bool has_work(const v1::ReferenceRun& run) { return run.operations() > 0 && run.bytes() > 0; }

// A probe may size its work by the device, and keep its problem_key.
bool is_as_much_work(const v1::ReferenceRun& one, const v1::ReferenceRun& other) {
  const auto agree = [](double a, double b) { return std::abs(a - b) <= 0.01 * a; };
  return agree(one.useful_work(), other.useful_work()) ||
         agree(one.operations(), other.operations());
}

double efficiency_of(const v1::ReferenceRun& run, const Roof& roof,
                     const v1::DeviceReference& device) {
  return (device.launch_s() + roof.seconds) / run.median_s();
}

Landmark landmark_of(const v1::ReferenceRun& run, const Roof& roof,
                     const v1::DeviceReference& device) {
  const std::hash<std::string> hash;
  Landmark made{.run = &run,
                .roof = roof,
                .size = std::log(roof.seconds),
                .intensity = std::log(run.operations() / run.bytes()),
                .efficiency = std::log(efficiency_of(run, roof, device)),
                .words = {{hash("precision"), hash(run.precision())}}};
  for (const auto& [name, value] : run.params()) {
    if (const auto number = parse_number(value)) {
      made.numbers.emplace_back(hash(name), std::log1p(std::abs(*number)));
    } else {
      made.words.emplace_back(hash(name), hash(value));
    }
  }
  std::ranges::sort(made.words);
  std::ranges::sort(made.numbers);
  return made;
}

double distance_between(const Landmark& one, const Landmark& other) {
  double sum = squared(one.size - other.size) + squared(one.intensity - other.intensity) +
               (one.roof.bound == other.roof.bound ? 0 : other_bound);
  for (const auto& [name, value] : one.numbers) {
    for (const auto& number : other.numbers) {
      sum += number.first == name ? std::min(other_number, squared(value - number.second)) : 0;
    }
  }
  for (const auto& word : one.words) {
    sum += std::ranges::count(other.words, word) == 0 ? other_word : 0;
  }
  return sum;
}

// As when two runs differ only in their precision or their operator.
bool has_same_numbers(const Landmark& one, const Landmark& other) {
  return !one.numbers.empty() && !other.numbers.empty() &&
         (std::ranges::includes(one.numbers, other.numbers) ||
          std::ranges::includes(other.numbers, one.numbers));
}

struct Neighbour {
  const Landmark* landmark = nullptr;
  double distance = 0;
  double log_size = 0;  // over that of the work to be predicted
  double log_value = 0;
};

// A straight line in the size through the values, in which the near ones count the most.
double interpolate(std::span<const Neighbour> neighbours) {
  // What parts the work from all of them alike must not level their weights.
  const double least = std::ranges::min(neighbours, {}, &Neighbour::distance).distance;
  double weights = 0;
  double sizes = 0;
  double values = 0;
  double squares = 0;
  double products = 0;
  for (const Neighbour& one : neighbours) {
    const double weight = std::exp((least - one.distance) / (nearness + std::min(least, 1.0)));
    weights += weight;
    sizes += weight * one.log_size;
    values += weight * one.log_value;
    squares += weight * squared(one.log_size);
    products += weight * one.log_size * one.log_value;
  }
  const double size = sizes / weights;
  const double value = values / weights;
  const double slope =
      (products / weights - size * value) / (squares / weights - squared(size) + slope_damping);
  // Beyond the runs, the line is followed only a little way.
  return std::exp(value - slope * std::clamp(size, -1.0, 1.0));
}

// One source on one target.
class Estimator {
 public:
  Estimator(const Source& source, const Profile& target, std::span<const Profile* const> known,
            Hidden hidden)
      : source_(source), target_(target), known_(known), hidden_(hidden), work_(source.run) {}

  Estimate run() {
    const bool is_like = source_.kind == target_.figures().kind();
    const Profile* teacher = choose_teacher(is_like);
    if (teacher != nullptr) {
      count_as_on(*teacher);
    }
    const std::optional<Roof> roof = roof_of(work_, target_.figures());
    if (!roof) {
      return {.refusal = fmt::format("the model has no ceiling in {:.20}", work_.precision())};
    }
    here_ = landmark_of(work_, *roof, target_.figures());
    const std::vector<Neighbour> runs =
        teacher == nullptr ? std::vector<Neighbour>() : neighbours_on(*teacher);
    const std::optional<double> own = source_efficiency();
    if (runs.empty() && !own) {
      return {.refusal =
                  "the device that ran it has no roofline in that precision, and no "
                  "reference knows the workload; measure one with: submit mixbench"};
    }

    const Lesson lesson = learn(teacher, runs, own, is_like);
    Estimate made{.footing = lesson.footing};
    const v1::ReferenceRun* twin = hidden_ == Hidden::nothing ? twin_on_target() : nullptr;
    if (twin != nullptr) {
      made.footing = Footing::shared_runs;
      made.prediction.set_measured_s(twin->median_s());
      describe(twin->median_s(), target_, runs, made.prediction);
    } else {
      describe((target_.figures().launch_s() + roof->seconds) / lesson.efficiency, *lesson.teacher,
               runs, made.prediction);
    }
    return made;
  }

 private:
  struct Lesson {
    double efficiency;
    Footing footing;
    const Profile* teacher;
  };

  // There must be runs of the teacher's, or an efficiency of the source's own.
  [[nodiscard]] Lesson learn(const Profile* teacher, std::span<const Neighbour> runs,
                             std::optional<double> own, bool is_like) const {
    if (own && is_like) {
      const std::vector<Neighbour> ratios = shared(runs);
      if (!is_far(ratios)) {
        return {*own * interpolate(ratios), Footing::shared_runs, teacher};
      }
      if (is_far(runs)) {
        return ratios.empty() ? Lesson{*own, Footing::like_source, source_.profile}
                              : Lesson{*own * interpolate(ratios), Footing::like_source, teacher};
      }
    }
    if (runs.empty()) {
      return {efficiency_from_other_kind(), Footing::unlike_source, source_.profile};
    }
    const Footing if_near = teacher == &target_ ? Footing::own_runs : Footing::borrowed_runs;
    return {interpolate(runs), is_far(runs) ? Footing::distant_runs : if_near, teacher};
  }

  [[nodiscard]] bool is_far(std::span<const Neighbour> neighbours) const {
    return std::ranges::none_of(neighbours, [&](const Neighbour& one) {
      return one.distance < far_away && one.landmark->words == here_.words;
    });
  }

  [[nodiscard]] const v1::ReferenceRun* twin_on_target() const {
    return source_.profile == &target_ ? &source_.run : target_.twin_of(source_.run);
  }

  // The work's word for the parameter that has the most of them, such as the kind of matrix.
  [[nodiscard]] std::pair<std::size_t, std::size_t> sort_of_problem() const {
    std::set<std::pair<std::size_t, std::size_t>> all;
    for (const Landmark& one : target_.landmarks_for(work_)) {
      all.insert(one.words.begin(), one.words.end());
    }
    return std::ranges::max(here_.words, {}, [&](const auto& word) {
      return std::ranges::count(all | std::views::keys, word.first);
    });
  }

  // With their efficiencies. The work is sized by the target's roof, whoever ran them.
  [[nodiscard]] std::vector<Neighbour> neighbours_on(const Profile& profile) const {
    const v1::ReferenceRun* twin =
        hidden_ == Hidden::nothing ? nullptr : profile.twin_of(source_.run);
    std::vector<Neighbour> found;
    for (const Landmark& one : profile.landmarks_for(work_)) {
      // A size that never ran has no such siblings either.
      const bool is_hidden = one.run == twin || (twin != nullptr && has_same_numbers(here_, one)) ||
                             (hidden_sort_ && std::ranges::count(one.words, *hidden_sort_) > 0);
      if (!is_hidden) {
        found.push_back({.landmark = &one,
                         .distance = distance_between(here_, one),
                         .log_size = one.size - here_.size,
                         .log_value = one.efficiency});
      }
    }
    return found;
  }

  // The target, if it has a run nearby; else the most alike of its kind that has; else any of them
  // that has run the workload at all.
  const Profile* choose_teacher(bool is_like) {
    const std::optional<Roof> roof = roof_of(work_, target_.figures());
    if (!roof || hidden_ == Hidden::all_runs) {
      return nullptr;
    }
    here_ = landmark_of(work_, *roof, target_.figures());
    if (hidden_ == Hidden::this_sort) {
      hidden_sort_ = sort_of_problem();
    }
    std::vector<const Profile*> candidates;
    if (!is_like || !source_efficiency()) {
      std::ranges::copy_if(known_, std::back_inserter(candidates), [&](const Profile* one) {
        return one->figures().kind() == target_.figures().kind() && one->name() != target_.name();
      });
      std::ranges::stable_sort(candidates, {}, [&](const Profile* one) {
        return unlikeness(one->figures(), target_.figures());
      });
    }
    if (hidden_ < Hidden::runs_of_target) {
      candidates.insert(candidates.begin(), &target_);
    }
    const Profile* distant = nullptr;
    for (const Profile* one : candidates) {
      const std::vector<Neighbour> runs = neighbours_on(*one);
      if (!is_far(runs)) {
        return one;
      }
      distant = distant == nullptr && !runs.empty() ? one : distant;
    }
    return distant;
  }

  // Another device's kernel may use other units, and execute more or less for the same answer.
  void count_as_on(const Profile& teacher) {
    std::vector<Neighbour> runs = neighbours_on(teacher);
    std::erase_if(runs, [&](const Neighbour& one) {
      return one.landmark->run->precision() != work_.precision();
    });
    if (runs.empty()) {
      return;
    }
    const Landmark& nearest = *std::ranges::min(runs, {}, &Neighbour::distance).landmark;
    work_.set_unit(nearest.roof.unit);
    if (teacher.figures().kind() != source_.kind && nearest.words == here_.words &&
        work_.useful_work() > 0 && nearest.run->useful_work() > 0) {
      work_.set_operations(work_.useful_work() * nearest.run->operations() /
                           nearest.run->useful_work());
    }
  }

  [[nodiscard]] std::optional<double> source_efficiency() const {
    return source_.profile == nullptr ? std::nullopt : efficiency_at_source(source_.run);
  }

  [[nodiscard]] std::optional<double> efficiency_at_source(const v1::ReferenceRun& run) const {
    const std::optional<Roof> roof = roof_of(run, source_.profile->figures());
    return roof ? std::optional(efficiency_of(run, *roof, source_.profile->figures()))
                : std::nullopt;
  }

  // Launches differ too much between kinds, so only the time beyond them is scaled. A result above
  // its roof had help from a cache, which the target need not have.
  [[nodiscard]] double efficiency_from_other_kind() const {
    const v1::DeviceReference& there = source_.profile->figures();
    const double slowness = (source_.run.median_s() - there.launch_s()) /
                            roof_of(source_.run, there).value_or(Roof()).seconds;
    const double launch_s = target_.figures().launch_s();
    return (launch_s + here_.roof.seconds) /
           (launch_s + here_.roof.seconds * std::max(slowness, 1.0));
  }

  // Those that the source's model has run too, each with the ratio of the two efficiencies.
  [[nodiscard]] std::vector<Neighbour> shared(std::span<const Neighbour> runs) const {
    std::vector<Neighbour> found;
    for (const Neighbour& one : runs) {
      const v1::ReferenceRun* twin = source_.profile->twin_of(*one.landmark->run);
      if (const auto there = twin == nullptr ? std::nullopt : efficiency_at_source(*twin)) {
        found.emplace_back(one).log_value -= std::log(*there);
      }
    }
    return found;
  }

  // Whether a much larger problem of its sort makes twice as good use of the device.
  [[nodiscard]] bool is_too_small(double seconds, std::span<const Neighbour> runs) const {
    return std::ranges::any_of(runs, [&](const Neighbour& one) {
      const Landmark& larger = *one.landmark;
      return one.log_size > 1 && larger.words == here_.words &&
             larger.roof.seconds / larger.run->median_s() > 2 * here_.roof.seconds / seconds;
    });
  }

  // Between the idle device's and that of a measured run, by how busy each keeps the device. That
  // run is of this workload if possible, and otherwise the nearest in intensity.
  [[nodiscard]] std::optional<double> power_w(double seconds) const {
    const v1::DeviceReference& device = target_.figures();
    const auto remoteness = [&](const v1::ReferenceRun& run) {
      return std::pair(
          run.workload() != work_.workload(),
          std::abs(std::log(run.operations() / run.bytes() * work_.bytes() / work_.operations())));
    };
    const v1::ReferenceRun* nearest = nullptr;
    double busy_w = device.busy_power_w();
    double busy_share = 1;
    for (const v1::ReferenceRun& run : device.runs()) {
      const auto roof = run.has_power_w() && has_work(run) ? roof_of(run, device) : std::nullopt;
      if (roof && roof->seconds > device.launch_s() &&
          (nearest == nullptr || remoteness(run) < remoteness(*nearest))) {
        nearest = &run;
        busy_w = run.power_w();
        busy_share = roof->seconds / run.median_s();
      }
    }
    const double idle_w = device.has_idle_power_w() ? device.idle_power_w() : busy_w;
    const double load = std::min(1.0, here_.roof.seconds / seconds / busy_share);
    return busy_w > 0 ? std::optional(std::lerp(idle_w, busy_w, load)) : std::nullopt;
  }

  void describe(double seconds, const Profile& teacher, std::span<const Neighbour> runs,
                v1::Prediction& prediction) const {
    label_as_prediction(target_, prediction);
    prediction.set_median_s(seconds);
    prediction.set_unit(here_.roof.unit);
    prediction.set_bound(is_too_small(seconds, runs) ? "size" : here_.roof.bound);
    if (2 * target_.figures().launch_s() > seconds) {
      prediction.set_bound("launch");
    }
    prediction.set_efficiency_from(teacher.name());
    prediction.set_basis(teacher.figures().kind() == target_.figures().kind()
                             ? v1::PREDICTION_BASIS_KIND
                             : v1::PREDICTION_BASIS_OTHER_KIND);
    if (&teacher == &target_) {
      prediction.set_basis(v1::PREDICTION_BASIS_MODEL);
    }
    if (const auto watts = hidden_ == Hidden::nothing ? power_w(seconds) : std::nullopt) {
      prediction.set_energy_j(*watts * seconds);
    }
  }

  const Source& source_;
  const Profile& target_;
  std::span<const Profile* const> known_;
  Hidden hidden_;
  // The source's run, as the target would execute it.
  v1::ReferenceRun work_;
  Landmark here_;
  std::optional<std::pair<std::size_t, std::size_t>> hidden_sort_;
};

}  // namespace

std::optional<Roof> roof_of(const v1::ReferenceRun& work, const v1::DeviceReference& device) {
  const v1::ComputeCeiling* ceiling = nullptr;
  for (const v1::ComputeCeiling& one : device.ceilings()) {
    if (one.precision() == work.precision() && (ceiling == nullptr || one.unit() == work.unit())) {
      ceiling = &one;
    }
  }
  if (ceiling == nullptr) {
    return std::nullopt;
  }
  // A GPU's first caches are not shared, and are empty when a launch begins.
  const auto holds_it = [&](const v1::BandwidthCeiling& level) {
    return level.level() == v1::MEMORY_LEVEL_MAIN ||
           (work.working_set_bytes() > 0 &&
            work.working_set_bytes() <= static_cast<double>(level.size_bytes()) &&
            (device.kind() == v1::DEVICE_KIND_CPU || level.level() > v1::MEMORY_LEVEL_L1));
  };
  const v1::BandwidthCeiling& level = *std::ranges::find_if(device.bandwidths(), holds_it);
  const double compute_s = work.operations() / ceiling->flops_per_s();
  const double memory_s = work.bytes() / level.bytes_per_s();
  return Roof{.seconds = std::max(compute_s, memory_s),
              .bound = compute_s > memory_s ? "compute" : level_name(level.level()),
              .unit = ceiling->unit()};
}

std::optional<double> vector_operation_s(const v1::DeviceReference& device,
                                         const std::string& precision) {
  v1::ReferenceRun one;
  one.set_operations(1);
  one.set_unit(v1::COMPUTE_UNIT_VECTOR);
  one.set_precision(precision);
  const std::optional<Roof> roof = roof_of(one, device);
  return roof ? std::optional(roof->seconds) : std::nullopt;
}

Profile::Profile(v1::DeviceReference figures) : figures_(std::move(figures)) {
  for (const v1::ReferenceRun& run : figures_.runs()) {
    by_problem_.try_emplace({run.problem_key(), run.variant()}, &run);
    if (const auto roof = has_work(run) ? roof_of(run, figures_) : std::nullopt) {
      landmarks_[{run.workload(), run.variant()}].push_back(landmark_of(run, *roof, figures_));
    }
  }
}

std::span<const Landmark> Profile::landmarks_for(const v1::ReferenceRun& run) const {
  const auto found = landmarks_.find({run.workload(), run.variant()});
  return found == landmarks_.end() ? std::span<const Landmark>() : found->second;
}

const v1::ReferenceRun* Profile::twin_of(const v1::ReferenceRun& run) const {
  const auto found = by_problem_.find({run.problem_key(), run.variant()});
  return found != by_problem_.end() && !run.problem_key().empty() &&
                 is_as_much_work(run, *found->second)
             ? found->second
             : nullptr;
}

double unlikeness(const v1::DeviceReference& one, const v1::DeviceReference& other) {
  double sum = std::abs(std::log(one.bandwidths().rbegin()->bytes_per_s() /
                                 other.bandwidths().rbegin()->bytes_per_s()));
  for (const char* precision : {"fp32", "fp64"}) {
    const auto first = vector_operation_s(one, precision);
    const auto second = vector_operation_s(other, precision);
    sum += first && second ? std::abs(std::log(*first / *second)) : 1;
  }
  return sum;
}

void label_as_prediction(const Profile& target, v1::Prediction& prediction) {
  prediction.set_model(target.name());
  prediction.set_origin(target.figures().origin());
  prediction.set_predicted(true);
}

Estimate estimate(const Source& source, const Profile& target,
                  std::span<const Profile* const> known, Hidden hidden) {
  return Estimator(source, target, known, hidden).run();
}

}  // namespace benchd::server::predict
