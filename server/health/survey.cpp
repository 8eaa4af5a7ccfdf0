#include "server/health/survey.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <tuple>
#include <unordered_map>

#include "server/devices/catalog.h"

namespace benchd::server {
namespace {

// A series that its device has gone on without for this long has left the suite.
constexpr std::int64_t retirement_us = std::int64_t{30} * 24 * 3600 * 1'000'000;

// Reads one record for each distinct way of running, of which a fleet has few.
class TaskFinder {
 public:
  TaskFinder(const storage::ResultStore& results, std::span<const v1::Workload> workloads,
             std::deque<Task>& tasks)
      : results_(results), workloads_(workloads), tasks_(tasks) {}

  const Task* find(const WatchedSeries& watched) {
    const storage::Series& series = watched.series;
    const Task*& task = by_setup_[{watched.newest.setup, series.variant_revision,
                                   series.harness_revision, watched.is_soaked}];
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
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, bool>, const Task*> by_setup_;
  std::map<std::tuple<std::vector<std::string>, std::uint32_t, std::uint32_t, Parameters, bool>,
           const Task*>
      by_identity_;
};

// Reads one record for each setup, since that includes the parameters.
class SoakFinder {
 public:
  explicit SoakFinder(const storage::ResultStore& results) : results_(results) {}

  bool is_soak(const storage::Run& run) {
    const auto [known, is_new] = by_setup_.try_emplace(run.setup, false);
    if (is_new) {
      known->second = results_.at(run.seq).params().contains("duration");
    }
    return known->second;
  }

 private:
  const storage::ResultStore& results_;
  std::unordered_map<std::uint32_t, bool> by_setup_;
};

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

// `runs` are in the order of storing, which is not that of time after imports.
void take_runs(std::vector<storage::Run> runs, WatchedSeries& watched) {
  watched.last_seq = runs.back().seq;
  if (!std::ranges::is_sorted(runs, {}, &storage::Run::started_at_us)) {
    std::ranges::stable_sort(runs, {}, &storage::Run::started_at_us);
  }
  charge_ecc_rises(runs);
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

bool gives_a_level(const storage::Run& run) {
  return run.value > 0 && !has_trait(run, storage::Trait::contended);
}

// Whether soaks are all that has measured it of late.
bool is_only_soaked(const std::vector<storage::Run>& runs, SoakFinder& soaks) {
  const auto newest_first = std::views::reverse(runs);
  const auto newest = std::ranges::find_if(newest_first, gives_a_level);
  return newest != newest_first.end() &&
         std::ranges::none_of(newest_first, [&](const storage::Run& run) {
           return run.started_at_us >= newest->started_at_us - retirement_us &&
                  gives_a_level(run) && !soaks.is_soak(run);
         });
}

void take_levels(WatchedSeries& watched, SoakFinder& soaks) {
  const std::vector<storage::Run>& runs = watched.runs;
  const double sign = watched.series.direction == v1::DIRECTION_LOWER_IS_BETTER ? -1 : 1;
  watched.is_soaked = is_only_soaked(runs, soaks);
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
    if (gives_a_level(runs[i]) && soaks.is_soak(runs[i]) == watched.is_soaked) {
      watched.levels.push_back(sign * std::log(runs[i].value));
      watched.measured.push_back(i);
    }
  }
}

// Drops what one device no longer runs: older revisions, series from a node that it has left, and
// entries that have left the suite.
void drop_retired(std::vector<WatchedSeries>& all) {
  std::ranges::sort(all, std::greater{}, &WatchedSeries::recency);
  const std::string node_id = all.front().series.node_id;
  const std::int64_t oldest_us = all.front().newest.started_at_us - retirement_us;
  std::map<std::tuple<std::string, std::string, std::string>,
           std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>>
      present_revisions;
  std::vector<WatchedSeries> kept;
  for (WatchedSeries& watched : all) {
    const storage::Series& series = watched.series;
    const std::tuple revisions(watched.task->problem_version, series.variant_revision,
                               series.harness_revision);
    const auto present =
        present_revisions.try_emplace({series.workload, series.backend, series.variant}, revisions);
    const bool is_forgotten =
        watched.baseline.forgotten && watched.last_seq <= watched.baseline.last_seq;
    if (present.first->second == revisions && series.node_id == node_id &&
        watched.newest.started_at_us >= oldest_us && !is_forgotten) {
      kept.push_back(std::move(watched));
    }
  }
  std::ranges::sort(kept, {}, [](const auto& watched) { return watched.series.id; });
  all = std::move(kept);
}

// The series of all devices of one model.
struct ModelSeries {
  std::vector<WatchedSeries*> members;
  std::vector<PeerSeries> peers;
};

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
  }
  for (WatchedSeries* watched : model.members) {
    watched->typical_peer = typical[watched->task];
  }
}

}  // namespace

Survey::Survey(const storage::Storage& storage, std::span<const v1::Workload> workloads,
               const SurveyEvidence& evidence) {
  const storage::Baselines baselines = storage.baselines.all();
  TaskFinder finder(storage.results, workloads, tasks_);
  SoakFinder soaks(storage.results);
  storage::HistoryQuery query{.suite_runs_only = true,
                              .most_runs = std::numeric_limits<std::size_t>::max(),
                              .with_figures = false};
  query.filter.set_suite(evidence.suite);
  for (storage::History& history : storage.series.histories(query)) {
    if (evidence.ignores_minimums) {
      std::ranges::for_each(history.runs,
                            [](storage::Run& run) { run.minimum = storage::Run::absent; });
    }
    std::erase_if(history.runs,
                  [](const storage::Run& run) { return has_trait(run, storage::Trait::imported); });
    if (history.runs.empty()) {
      continue;
    }
    WatchedSeries& watched = devices_[history.series.device_id].emplace_back();
    watched.series = std::move(history.series);
    take_runs(std::move(history.runs), watched);
    if (const auto found = baselines.find({watched.series.series_key, watched.series.node_id});
        found != baselines.end()) {
      watched.baseline = found->second;
    }
    take_levels(watched, soaks);
    watched.task = finder.find(watched);
  }
  for (auto& [id, all] : devices_) {
    drop_retired(all);
  }
  std::erase_if(devices_, [](const auto& device) { return device.second.empty(); });
  run_statistics();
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
