#include "server/analysis/health/survey.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <ranges>
#include <set>
#include <tuple>

#include "server/analysis/health/evidence.h"
#include "server/analysis/health/judgement.h"
#include "server/node/devices/catalog.h"

namespace benchd::server {
namespace {

// A series that its device has gone on without for this long has left the suite.
constexpr std::int64_t retirement_us = std::int64_t{30} * 24 * 3600 * 1'000'000;
// Heat is a fault if it held the clock down for this share of a run, or cost this much speed.
constexpr float lasting_heat = 0.1F;
constexpr double least_cost_of_heat = 0.05;

// Reads one record for each distinct way of running, of which a fleet has few.
class TaskFinder {
 public:
  TaskFinder(const storage::ResultStore& results, std::span<const v1::Workload> workloads,
             std::deque<Task>& tasks)
      : results_(results), workloads_(workloads), tasks_(tasks) {}

  const Task* find(const WatchedSeries& watched) {
    const storage::Series& series = watched.series;
    const Task*& task = by_setup_[{series.params_id, series.variant_revision,
                                   series.harness_revision, watched.is_soaked, series.problem_key}];
    if (task == nullptr) {
      task = find_or_add(series, results_.at(watched.newest.seq), watched.is_soaked);
    }
    return task;
  }

 private:
  using Parameters = std::map<std::string, std::string>;

  const Task* find_or_add(const storage::Series& series, const v1::Result& result, bool is_soaked) {
    Task task{.index = tasks_.size(), .problem_version = result.problem_version()};
    task.problem.set_problem_key(series.problem_key);
    task.problem.set_workload(series.workload);
    const auto workload = std::ranges::find(workloads_, series.workload, &v1::Workload::name);
    for (const auto& [name, value] : result.params()) {
      const v1::Parameter* declared =
          workload == workloads_.end() ? nullptr : find_parameter(*workload, name);
      const v1::ParameterRole role =
          declared == nullptr ? v1::PARAMETER_ROLE_PROBLEM : declared->role();
      const bool is_neutral = declared != nullptr && declared->has_neutral_value() &&
                              declared->neutral_value() == value;
      if (role != v1::PARAMETER_ROLE_MEASUREMENT && !is_neutral) {
        (role == v1::PARAMETER_ROLE_EXECUTION ? task.execution_params
                                              : *task.problem.mutable_params())[name] = value;
      }
    }
    // The problem's parameters include any of unknown role, which may be of execution.
    Parameters parameters(task.problem.params().begin(), task.problem.params().end());
    parameters.insert(task.execution_params.begin(), task.execution_params.end());
    const Task*& known =
        by_identity_[{{series.problem_key, series.backend, series.platform, series.variant},
                      series.variant_revision,
                      series.harness_revision,
                      parameters,
                      is_soaked}];
    if (known == nullptr) {
      known = &tasks_.emplace_back(std::move(task));
    }
    return known;
  }

  const storage::ResultStore& results_;
  std::span<const v1::Workload> workloads_;
  std::deque<Task>& tasks_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, bool, std::string>, const Task*>
      by_setup_;
  std::map<std::tuple<std::vector<std::string>, std::uint32_t, std::uint32_t, Parameters, bool>,
           const Task*>
      by_identity_;
};

bool is_soak(const storage::Run& run) { return has_trait(run, storage::Trait::sustained); }

bool gives_a_level(const storage::Run& run) {
  return run.value > 0 && !has_trait(run, storage::Trait::contended);
}

double level_of(const storage::Run& run, const storage::Series& series) {
  return (series.direction == v1::DIRECTION_LOWER_IS_BETTER ? -1 : 1) * std::log(run.value);
}

// A clock that was once ahead leaves its mark on the order of all later runs, and no run has
// happened later than now.
std::int64_t likely_time_us(const storage::Run& run, std::int64_t now_us) {
  return run.order <= now_us ? run.order : std::min(run.started_at_us, now_us);
}

// Against the last few runs like it that were cool.
bool has_heat_cost_speed(std::span<const storage::Run> earlier, const storage::Run& hot,
                         const storage::Series& series) {
  constexpr std::size_t most_compared = 10;
  std::vector<double> cool;
  for (auto run = earlier.rbegin(); run != earlier.rend() && cool.size() < most_compared; ++run) {
    if (gives_a_level(*run) && is_soak(*run) == is_soak(hot) &&
        !has_trait(*run, storage::Trait::thermal)) {
      cool.push_back(level_of(*run, series));
    }
  }
  if (cool.empty() || !gives_a_level(hot)) {
    return false;
  }
  const double usual = median_level(cool);
  for (double& level : cool) {
    level = std::abs(level - usual);
  }
  return usual - level_of(hot, series) >=
         std::max(least_cost_of_heat, 3 * spread_from(std::move(cool)));
}

void excuse_passing_heat(std::vector<storage::Run>& runs, const storage::Series& series) {
  for (std::size_t i = 0; i < runs.size(); ++i) {
    storage::Run& run = runs[i];
    if (has_trait(run, storage::Trait::thermal) && run.thermal_share < lasting_heat &&
        !has_heat_cost_speed(std::span(runs).first(i), run, series)) {
      run.traits ^= static_cast<std::uint16_t>(storage::Trait::thermal);
    }
  }
}

void charge_ecc_rises(std::vector<storage::Run>& runs) {
  std::int32_t total = -1;
  for (storage::Run& run : runs) {
    if (total >= 0 && run.uncorrected_ecc_errors_total > total) {
      run.uncorrected_ecc_errors = std::max<std::uint16_t>(run.uncorrected_ecc_errors, 1);
    }
    if (run.uncorrected_ecc_errors_total >= 0) {
      total = run.uncorrected_ecc_errors_total;
    }
  }
}

std::vector<storage::Run> take_unofficial(std::vector<storage::Run>& runs, OfficialRuns& official) {
  const auto is_unofficial = [&](const storage::Run& run) { return !official.contain(run); };
  std::vector<storage::Run> taken;
  std::ranges::copy_if(runs, std::back_inserter(taken), is_unofficial);
  std::erase_if(runs, is_unofficial);
  return taken;
}

// The runs that say something about the device.
void keep_telling_runs(storage::History& history, const SurveyEvidence& evidence) {
  std::vector<storage::Run>& runs = history.runs;
  std::erase_if(runs, [&](const storage::Run& run) {
    return has_trait(run, storage::Trait::imported) ||
           (evidence.ignores_minimums && run.failure_cause == v1::FAILURE_CAUSE_NO_DEVICE);
  });
  charge_ecc_rises(runs);
  excuse_passing_heat(runs, history.series);
  std::erase_if(runs, [](const storage::Run& run) {
    const bool was_cut_short = run.failure_cause == v1::FAILURE_CAUSE_STOPPED ||
                               run.failure_cause == v1::FAILURE_CAUSE_TIMED_OUT;
    return was_cut_short && run.status == v1::RESULT_STATUS_FAILED &&
           run.uncorrected_ecc_errors == 0 && !has_trait(run, storage::Trait::thermal);
  });
  if (evidence.ignores_minimums) {
    std::ranges::for_each(runs, [](storage::Run& run) { run.minimum = storage::Run::absent; });
  }
}

// The rates of a sweep through the caches are not judged, but its faults are, until they clear.
bool only_maps_caches(const std::vector<storage::Run>& runs) {
  return std::ranges::all_of(runs | std::views::reverse | std::views::take(runs_that_clear_a_fault),
                             [](const storage::Run& run) {
                               return run.status == v1::RESULT_STATUS_OK &&
                                      run.uncorrected_ecc_errors == 0 &&
                                      has_trait(run, storage::Trait::probes_caches);
                             });
}

void take_runs(std::vector<storage::Run> runs, WatchedSeries& watched) {
  watched.last_seq = std::ranges::max(runs, {}, &storage::Run::seq).seq;
  watched.newest = runs.back();
  const auto was_contended = [](const storage::Run& run) {
    return has_trait(run, storage::Trait::contended);
  };
  const auto newest_first = std::views::reverse(runs);
  watched.contended_streak = static_cast<std::size_t>(
      std::ranges::find_if_not(newest_first, was_contended) - newest_first.begin());
  // Another process excuses neither a wrong result nor ECC errors.
  std::erase_if(runs, [&](const storage::Run& run) {
    return was_contended(run) && run.status != v1::RESULT_STATUS_INVALID &&
           run.uncorrected_ecc_errors == 0;
  });
  watched.runs = std::move(runs);
}

// Whether soaks are all that has measured it of late.
bool is_only_soaked(const std::vector<storage::Run>& runs, std::int64_t now_us) {
  const auto newest_first = std::views::reverse(runs);
  const auto newest = std::ranges::find_if(newest_first, gives_a_level);
  return newest != newest_first.end() &&
         std::ranges::none_of(newest_first, [&](const storage::Run& run) {
           return likely_time_us(run, now_us) >= likely_time_us(*newest, now_us) - retirement_us &&
                  gives_a_level(run) && !is_soak(run);
         });
}

void take_levels(WatchedSeries& watched, std::int64_t now_us) {
  const std::vector<storage::Run>& runs = watched.runs;
  watched.is_soaked = is_only_soaked(runs, now_us);
  watched.levels.reserve(runs.size());
  watched.measured.reserve(runs.size());
  // Without a baseline all of them count. Its first run may be of a suite that is left out.
  const std::int64_t first_seq = watched.baseline.first_seq;
  auto first = std::ranges::find(runs, first_seq, &storage::Run::seq);
  if (first == runs.end()) {
    first =
        std::ranges::find_if(runs, [&](const storage::Run& run) { return run.seq > first_seq; });
  }
  for (auto i = static_cast<std::uint32_t>(first == runs.end() ? 0 : first - runs.begin());
       i < runs.size(); ++i) {
    if (gives_a_level(runs[i]) && is_soak(runs[i]) == watched.is_soaked) {
      watched.levels.push_back(level_of(runs[i], watched.series));
      watched.measured.push_back(i);
    }
  }
}

auto revisions_run(const WatchedSeries& watched) {
  return std::tuple(watched.task->problem_version, watched.series.variant_revision,
                    watched.series.harness_revision);
}

bool is_other_revision(const WatchedSeries& one, const WatchedSeries& other) {
  const auto code = [](const storage::Series& series) {
    return std::tie(series.workload, series.backend, series.variant);
  };
  return revisions_run(one) != revisions_run(other) && code(one.series) == code(other.series);
}

bool supersedes(const WatchedSeries& later, const WatchedSeries& earlier) {
  constexpr std::size_t enough_runs = 3;
  return later.series.node_id != earlier.series.node_id &&
         (is_other_revision(later, earlier) ||
          (later.task == earlier.task &&
           later.levels.size() >= std::min(enough_runs, earlier.levels.size())));
}

// Any series of the workload will do for one that the device has `left` for no successor.
void find_successors_run(WatchedSeries& earlier, bool left, std::span<const WatchedSeries> all) {
  for (const WatchedSeries& later : all) {
    const bool succeeds =
        later.series.workload == earlier.series.workload &&
        (left || is_other_revision(later, earlier) ||
         (later.task == earlier.task && later.series.node_id != earlier.series.node_id));
    const storage::Run* run = succeeds ? clearing_run(later) : nullptr;
    if (run != nullptr && (!earlier.successors_run || run->order > earlier.successors_run->order)) {
      earlier.successors_run = *run;
    }
  }
}

// Drops what one device no longer runs: older revisions, series from a machine that it has left,
// and entries that have left the suite. One with a fault stays until that is cleared.
void drop_retired(std::vector<WatchedSeries>& all, std::int64_t now_us,
                  const storage::ResultStore& results) {
  std::ranges::sort(all, std::greater{}, &WatchedSeries::recency);
  const std::string machine = all.front().series.machine;
  const std::string node_id = all.front().series.node_id;
  const std::int64_t oldest_us = likely_time_us(all.front().newest, now_us) - retirement_us;
  const bool has_several_ids = std::ranges::any_of(
      all, [&](const WatchedSeries& watched) { return watched.series.node_id != node_id; });
  std::map<std::tuple<std::string, std::string, std::string, std::string>,
           decltype(revisions_run(all.front()))>
      present_revisions;
  for (WatchedSeries& watched : all) {
    const storage::Series& series = watched.series;
    const auto present = present_revisions.try_emplace(
        {series.node_id, series.workload, series.backend, series.variant}, revisions_run(watched));
    const bool left =
        series.machine != machine || likely_time_us(watched.newest, now_us) < oldest_us;
    watched.is_superseded = left || present.first->second != revisions_run(watched);
    if ((watched.is_superseded || has_several_ids) && is_faulty(watched, results)) {
      find_successors_run(watched, left, all);
    }
  }
  std::vector<WatchedSeries> kept;
  for (WatchedSeries& watched : all) {
    const bool is_forgotten =
        watched.baseline.forgotten && watched.last_seq <= watched.baseline.last_seq;
    if (is_forgotten || (watched.is_superseded && !is_faulty(watched, results))) {
      continue;
    }
    watched.is_superseded = watched.is_superseded ||
                            (has_several_ids && std::ranges::any_of(kept, [&](const auto& later) {
                               return supersedes(later, watched);
                             }));
    kept.push_back(std::move(watched));
  }
  std::ranges::sort(kept, {}, [](const auto& watched) { return watched.series.id; });
  all = std::move(kept);
}

bool is_absence(const WatchedSeries& watched) {
  return watched.newest.failure_cause == v1::FAILURE_CAUSE_NO_DEVICE;
}

// Whether `other` has since run the entry of a suite that could not run.
bool makes_up_for(const WatchedSeries& absence, const WatchedSeries& other,
                  const storage::ResultStore& results) {
  // Of the runs without a minimum. Each is a record to read, and other suites may add them for
  // ever.
  constexpr int most_read = 50;
  const storage::Series& lacking = absence.series;
  const storage::Series& series = other.series;
  const bool is_its_device = lacking.device_name == "gpu"
                                 ? series.device_name != "cpu"
                                 : series.device_name == lacking.device_name;
  const bool is_its_place =
      lacking.device_name == "any" || (series.machine == lacking.machine && is_its_device);
  if (series.workload != lacking.workload || !is_its_place || is_absence(other)) {
    return false;
  }
  const v1::Result missed = results.at(absence.newest.seq);
  const auto later =
      std::ranges::upper_bound(other.runs, absence.newest.order, {}, &storage::Run::order);
  const auto is_of_entry = [&](const storage::Run& run) {
    const v1::Result result = results.at(run.seq);
    return result.suite() == missed.suite() && result.suite_entry() == missed.suite_entry();
  };
  int read = 0;
  const auto next = std::find_if(later, other.runs.end(), [&](const storage::Run& run) {
    return (!std::isnan(run.minimum) || ++read <= most_read) && is_of_entry(run);
  });
  // A GPU that ran in the same submission is not the one that it lacked.
  return next != other.runs.end() && results.at(next->seq).request_id() != missed.request_id();
}

// The series of all devices of one model.
struct ModelSeries {
  std::vector<WatchedSeries*> members;
  std::vector<PeerSeries> peers;
};

// One that stayed as it was while its peers moved, as after an update of theirs, is no outlier:
// the finding is theirs.
bool was_left_behind(const WatchedSeries& watched, const std::vector<WatchedSeries*>& all) {
  constexpr double unexplained_difference = 0.05;
  if (watched.course.shift.certainty != Certainty::none) {
    return false;
  }
  std::vector<double> shifts;
  for (const WatchedSeries* peer : all) {
    if (peer != &watched && peer->task == watched.task) {
      const Shift& shift = peer->course.shift;
      shifts.push_back(shift.certainty == Certainty::confirmed ? shift.change : 0);
    }
  }
  const double moved = shifts.empty() ? 0 : median_level(shifts);
  return moved != 0 && std::abs(watched.standing.difference + moved) < unexplained_difference;
}

void judge_model(ModelSeries& model, std::size_t series_count, std::size_t device_count) {
  std::vector<Levels> levels;
  levels.reserve(model.members.size());
  for (const WatchedSeries* watched : model.members) {
    levels.emplace_back(watched->levels);
  }
  const NoisePool pool(levels);
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const Course course = follow_course(levels[i], pool, series_count);
    model.members[i]->course = course;
    model.peers[i].runs = levels[i].subspan(course.present_begin);
    model.peers[i].noise = course.noise;
  }
  // A device is not its own peer.
  for (std::size_t i = levels.size(); i-- > 0;) {
    if (model.members[i]->is_superseded) {
      model.members.erase(model.members.begin() + static_cast<std::ptrdiff_t>(i));
      model.peers.erase(model.peers.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  const std::vector<Standing> standings =
      compare_peers(model.peers, pool, series_count, device_count);
  std::map<const Task*, const WatchedSeries*> typical;
  for (std::size_t i = 0; i < standings.size(); ++i) {
    WatchedSeries& watched = *model.members[i];
    watched.standing = standings[i];
    const WatchedSeries*& nearest = typical[watched.task];
    if (watched.standing.certainty == Certainty::none &&
        (nearest == nullptr ||
         std::abs(watched.standing.difference) < std::abs(nearest->standing.difference))) {
      nearest = &watched;
    }
    if (watched.standing.certainty != Certainty::none && was_left_behind(watched, model.members)) {
      watched.standing.certainty = Certainty::none;
    }
  }
  for (WatchedSeries* watched : model.members) {
    watched->typical_peer = typical[watched->task];
  }
}

}  // namespace

Survey::Survey(const storage::Storage& storage, std::span<const v1::Workload> workloads,
               std::int64_t now_us, const SurveyEvidence& evidence) {
  const storage::Baselines baselines = storage.baselines.all();
  TaskFinder finder(storage.results, workloads, tasks_);
  OfficialRuns official(storage.baselines);
  DeviceIdentities identities(storage.results);
  storage::HistoryQuery query{
      .suite_runs_only = true, .most_runs = storage::HistoryQuery::all_runs, .with_figures = false};
  query.filter.set_suite(evidence.suite);
  std::vector<storage::History> unofficial;
  for (storage::History& history : storage.series.histories(query)) {
    if (history.series.is_removed) {
      continue;
    }
    if (!evidence.is_unofficial) {
      if (auto runs = take_unofficial(history.runs, official); !runs.empty()) {
        unofficial.push_back({.series = history.series, .runs = std::move(runs)});
      }
    }
    keep_telling_runs(history, evidence);
    if (history.runs.empty() || only_maps_caches(history.runs)) {
      continue;
    }
    WatchedSeries& watched = devices_[identities.of_device(history.series)].emplace_back();
    watched.series = std::move(history.series);
    take_runs(std::move(history.runs), watched);
    if (const auto found = baselines.find(evidence.baseline_key(watched.series));
        found != baselines.end()) {
      watched.baseline = found->second;
    }
    take_levels(watched, now_us);
    watched.task = finder.find(watched);
  }
  drop_made_up_absences(storage.results);
  for (auto& [id, all] : devices_) {
    drop_retired(all, now_us, storage.results);
  }
  std::erase_if(devices_, [](const auto& device) { return device.second.empty(); });
  for (const storage::History& history : unofficial) {
    count_unofficial(identities.of_device(history.series), history);
  }
  run_statistics();
}

// An upgrade begins new series, so where theirs is not watched they go to the nearest that is.
void Survey::count_unofficial(const std::string& device, const storage::History& history) {
  WatchedSeries* nearest = nullptr;
  if (const auto found = devices_.find(device); found != devices_.end()) {
    nearest = &*std::ranges::max_element(found->second, {}, [&](const WatchedSeries& watched) {
      return std::tuple(!watched.is_superseded, watched.series.id == history.series.id,
                        watched.series.workload == history.series.workload, watched.recency());
    });
  }
  UnofficialRuns& tally = nearest == nullptr ? unjudged_ : nearest->unofficial;
  for (const storage::Run& run : history.runs) {
    if (nearest == nullptr ||
        (run.order > nearest->newest.order && run.seq > nearest->baseline.last_seq)) {
      ++tally.count;
      tally.wrong += run.status == v1::RESULT_STATUS_INVALID ? 1 : 0;
      tally.last_seq = std::max(tally.last_seq, run.seq);
    }
  }
}

void Survey::drop_made_up_absences(const storage::ResultStore& results) {
  const auto is_made_up = [&](const WatchedSeries& absence) {
    return absence.last_seq <= absence.baseline.last_seq ||
           std::ranges::any_of(devices_, [&](const auto& device) {
             return std::ranges::any_of(device.second, [&](const WatchedSeries& other) {
               return makes_up_for(absence, other, results);
             });
           });
  };
  std::set<std::int64_t> ids;
  for (const auto& [id, all] : devices_) {
    for (const WatchedSeries& watched : all) {
      if (is_absence(watched) && is_made_up(watched)) {
        ids.insert(watched.series.id);
      }
    }
  }
  for (auto& [id, all] : devices_) {
    std::erase_if(all,
                  [&](const WatchedSeries& watched) { return ids.contains(watched.series.id); });
  }
  std::erase_if(devices_, [](const auto& device) { return device.second.empty(); });
}

void Survey::run_statistics() {
  std::map<std::string, ModelSeries> models;
  std::size_t series_count = 0;
  std::size_t device = 0;
  for (auto& [id, all] : devices_) {
    ModelSeries& model = models[all.front().series.device_model];
    for (WatchedSeries& watched : all) {
      if (!watched.levels.empty()) {
        model.members.push_back(&watched);
        model.peers.push_back({.device = device, .task = watched.task->index});
        ++series_count;
      }
    }
    ++device;
  }
  for (auto& [name, model] : models) {
    judge_model(model, series_count, devices_.size());
  }
}

}  // namespace benchd::server
