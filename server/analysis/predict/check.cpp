#include "server/analysis/predict/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "common/model/statistics.h"

namespace benchd::server::predict {
namespace {

// The most alike of each kind, so that the cost grows with the models and not with their pairs.
constexpr std::size_t sources_of_a_kind = 3;
// A further error is among the 9 smallest of 10, nine times in ten.
constexpr std::size_t fewest_errors = 9;
constexpr std::size_t fewest_errors_of_a_group = 19;
// More than the 90 that a range is to hold, since new problems vary more than a suite's do.
constexpr std::size_t percent_within_range = 95;
constexpr std::size_t most_trials_listed = 10'000;

double ratio_of(const Trial& trial) {
  return trial.estimate.prediction.median_s() / trial.truth->median_s();
}

double error_of(const Trial& trial) { return std::abs(ratio_of(trial) - 1); }

// What a further value stays within, so many times in a hundred; or the greatest, of too few.
double percentile_of(std::vector<double> values, std::size_t percent) {
  std::ranges::sort(values);
  return values[std::min(values.size(), (percent * (values.size() + 1) + 99) / 100) - 1];
}

// The groups of errors that a prediction belongs to, the narrowest first. In a short time much goes
// on starting threads and filling the device, which is harder to predict.
std::array<std::string, 3> groups_of(const std::string& workload, const v1::Prediction& made) {
  return {"of " + workload, made.median_s() < 1e-4 ? "short" : "long", "all"};
}

// Whose errors serve where this one has too few.
std::optional<Footing> less_sure_than(Footing footing) {
  switch (footing) {
    case Footing::shared_runs:
      return Footing::own_runs;
    case Footing::own_runs:
      return Footing::borrowed_runs;
    case Footing::borrowed_runs:
      return Footing::distant_runs;
    case Footing::like_source:
    case Footing::distant_runs:
      return Footing::unlike_source;
    case Footing::unlike_source:
      break;
  }
  return std::nullopt;
}

// A ceiling would predict the run that set it without any error.
bool sets_a_ceiling(const v1::ReferenceRun& run, const Profile& target) {
  const std::optional<Roof> roof = roof_of(run, target.figures());
  return roof && std::abs(roof->seconds / run.median_s() - 1) < 1e-4;
}

// How well a model's smaller and larger runs predict one can be seen though no other kind ran it.
void add_trial_from_itself(Trial trial, const Profile& target, std::vector<Trial>& trials) {
  const std::span<const Landmark> all = target.landmarks_for(*trial.truth);
  const auto own = std::ranges::find(all, target.twin_of(*trial.truth), &Landmark::run);
  const auto has_run_on = [&](double side) {
    return std::ranges::any_of(all, [&](const Landmark& one) {
      return one.words == own->words && side * (one.size - own->size) > 0;
    });
  };
  if (own == all.end() || !has_run_on(-1) || !has_run_on(1)) {
    return;
  }
  trial.estimate =
      estimate({*trial.truth, trial.left_out->kind()}, target, {}, Hidden::this_problem);
  trial.is_shown = false;
  if (trial.estimate.refusal.empty()) {
    trials.push_back(std::move(trial));
  }
}

void add_trials(const v1::DeviceReference& part, const Knowledge& knowledge,
                std::vector<Trial>& trials) {
  const Profile target(knowledge.stand_in_for(part));
  std::vector<const Profile*> sources(knowledge.profiles().begin(), knowledge.profiles().end());
  std::erase(sources, knowledge.find(part.model()));
  std::ranges::stable_sort(sources, {},
                           [&](const Profile* one) { return unlikeness(one->figures(), part); });
  for (const v1::ReferenceRun& truth : part.runs()) {
    if (truth.operations() == 0 || sets_a_ceiling(truth, target)) {
      continue;
    }
    std::map<v1::DeviceKind, std::size_t> used;
    for (const Profile* from : sources) {
      const v1::ReferenceRun* run = from->twin_of(truth);
      if (run == nullptr || run->operations() == 0 ||
          ++used[from->figures().kind()] > sources_of_a_kind) {
        continue;
      }
      std::set<v1::PredictionBasis> tried;
      for (const Hidden hidden :
           {Hidden::this_problem, Hidden::this_sort, Hidden::runs_of_target, Hidden::all_runs}) {
        Estimate made =
            estimate({*run, from->figures().kind(), from}, target, knowledge.profiles(), hidden);
        const bool is_shown = hidden != Hidden::this_sort;
        if (made.refusal.empty() && (is_shown ? tried.insert(made.prediction.basis()).second
                                              : made.footing == Footing::distant_runs)) {
          trials.push_back({&part, &truth, from, std::move(made), is_shown});
        }
      }
    }
    if (used.size() == used.count(part.kind())) {
      add_trial_from_itself({&part, &truth, knowledge.find(part.model())}, target, trials);
    }
  }
}

v1::PredictionErrors sum_up(std::span<const Trial* const> trials, const std::string& workload) {
  const Trial& first = *trials.front();
  v1::PredictionErrors row;
  row.set_model(first.left_out->model());
  row.set_origin(first.left_out->origin());
  row.set_from_model(first.from->name());
  row.set_basis(first.estimate.prediction.basis());
  row.set_workload(workload);
  std::vector<double> errors;
  std::vector<double> factors;
  for (const Trial* trial : trials) {
    errors.push_back(error_of(*trial));
    if (const v1::Prediction& made = trial->estimate.prediction; made.has_high_s()) {
      factors.push_back(made.high_s() / made.median_s());
      const double truth_s = trial->truth->median_s();
      row.set_held_count(row.held_count() +
                         (made.low_s() <= truth_s && truth_s <= made.high_s() ? 1 : 0));
    }
  }
  row.set_count(static_cast<std::uint32_t>(errors.size()));
  row.set_median_error(summarise(errors).median);
  row.set_p90_error(percentile_of(errors, 90));
  row.set_worst_error(std::ranges::max(errors));
  row.set_ranged_count(static_cast<std::uint32_t>(factors.size()));
  if (!factors.empty()) {
    row.set_range_factor(summarise(factors).median);
  }
  return row;
}

void list_worst_first(std::vector<const Trial*> trials, v1::CheckPredictionsResponse& response) {
  std::ranges::stable_sort(trials, std::greater(),
                           [](const Trial* one) { return std::abs(std::log(ratio_of(*one))); });
  trials.resize(std::min(trials.size(), most_trials_listed));
  for (const Trial* trial : trials) {
    v1::PredictionTrial& listed = *response.add_trials();
    listed.set_from_model(trial->from->name());
    *listed.mutable_run() = *trial->truth;
    *listed.mutable_prediction() = trial->estimate.prediction;
    listed.mutable_prediction()->set_origin(trial->left_out->origin());
  }
}

}  // namespace

std::vector<Trial> make_trials(const Knowledge& knowledge) {
  std::vector<Trial> trials;
  for (const v1::DeviceReference& part : knowledge.parts()) {
    add_trials(part, knowledge, trials);
  }
  return trials;
}

Ranges::Ranges(std::span<const Trial> trials, const v1::DeviceReference* left_out) {
  // A source's run is the lab's wherever the lab has one.
  std::set<std::string> its_problems;
  for (const v1::ReferenceRun& run :
       (left_out == nullptr ? v1::DeviceReference::default_instance() : *left_out).runs()) {
    its_problems.insert(run.problem_key());
  }
  std::map<decltype(ranges_)::key_type, std::vector<double>> factors;
  for (const Trial& trial : trials) {
    if (trial.left_out == left_out || (its_problems.contains(trial.truth->problem_key()) &&
                                       trial.from->name() == left_out->model())) {
      continue;
    }
    for (const std::string& group : groups_of(trial.truth->workload(), trial.estimate.prediction)) {
      factors[{trial.estimate.footing, trial.left_out->kind(), group}].push_back(
          std::max(ratio_of(trial), 1 / ratio_of(trial)));
      // How a model's runs predict each other says nothing of other workloads.
      if (trial.from->name() == trial.left_out->model()) {
        break;
      }
    }
  }
  for (const auto& [key, all] : factors) {
    if (all.size() >= (std::get<2>(key) == "all" ? fewest_errors : fewest_errors_of_a_group)) {
      ranges_[key] = {.factor = std::max(least_factor, percentile_of(all, percent_within_range)),
                      .count = all.size()};
    }
  }
  // A workload's few errors may be luck, so none gets a narrower range than the middle one's.
  std::map<std::pair<Footing, v1::DeviceKind>, std::vector<Range*>> of_workloads;
  for (auto& [key, range] : ranges_) {
    if (const auto& [footing, kind, group] = key; group.starts_with("of ")) {
      of_workloads[{footing, kind}].push_back(&range);
    }
  }
  for (auto& [key, alike] : of_workloads) {
    std::ranges::sort(alike, {}, &Range::factor);
    const std::size_t middle = (alike.size() - 1) / 2;
    for (Range* narrower : std::span(alike).first(middle)) {
      narrower->factor = alike[middle]->factor;
    }
  }
}

std::optional<Ranges::Range> Ranges::find(Footing footing, v1::DeviceKind kind,
                                          const std::string& workload,
                                          const v1::Prediction& made) const {
  for (const std::string& name : groups_of(workload, made)) {
    if (const auto found = ranges_.find({footing, kind, name}); found != ranges_.end()) {
      return found->second;
    }
  }
  const std::optional<Footing> next = less_sure_than(footing);
  return next ? find(*next, kind, workload, made) : std::nullopt;
}

void set_range(const std::optional<Ranges::Range>& range, v1::Prediction& prediction) {
  if (range) {
    prediction.set_low_s(prediction.median_s() / range->factor);
    prediction.set_high_s(prediction.median_s() * range->factor);
    prediction.set_checked_count(static_cast<std::uint32_t>(range->count));
  }
}

v1::CheckPredictionsResponse check_predictions(const v1::CheckPredictionsRequest& request,
                                               const Knowledge& knowledge) {
  const std::vector<const Profile*> chosen = knowledge.matching(
      std::vector<std::string>(request.models().begin(), request.models().end()));
  std::vector<Trial> trials = make_trials(knowledge);
  std::map<const v1::DeviceReference*, Ranges> ranges;
  using Group = std::tuple<const v1::DeviceReference*, std::string, int>;
  std::map<Group, std::map<std::string, std::vector<const Trial*>>> groups;
  std::vector<const Trial*> shown;
  for (Trial& trial : trials) {
    const std::string& workload = trial.truth->workload();
    if (!trial.is_shown ||
        std::ranges::count(chosen, trial.left_out->model(), &Profile::name) == 0 ||
        (!request.workloads().empty() && std::ranges::count(request.workloads(), workload) == 0)) {
      continue;
    }
    const Ranges& of_others =
        ranges.try_emplace(trial.left_out, trials, trial.left_out).first->second;
    v1::Prediction& made = trial.estimate.prediction;
    set_range(of_others.find(trial.estimate.footing, trial.left_out->kind(), workload, made), made);
    auto& group = groups[{trial.left_out, trial.from->name(), made.basis()}];
    group[workload].push_back(&trial);
    group[""].push_back(&trial);
    shown.push_back(&trial);
  }

  v1::CheckPredictionsResponse response;
  for (const auto& [group, by_workload] : groups) {
    for (const auto& [workload, members] : by_workload) {
      *response.add_errors() = sum_up(members, workload);
    }
  }
  if (request.include_trials()) {
    list_worst_first(std::move(shown), response);
  }
  for (const Profile* model : chosen) {
    if (std::ranges::count(response.errors(), model->name(), &v1::PredictionErrors::model) == 0) {
      response.add_notes(fmt::format(
          "{} is not checked: it has run no such problem that another model has run too",
          model->name()));
    }
  }
  return response;
}

}  // namespace benchd::server::predict
