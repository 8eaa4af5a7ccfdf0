#include "server/analysis/health/survey.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "server/analysis/health/evidence.h"
#include "server/analysis/health/survey_steps.h"
#include "server/node/devices/catalog.h"

namespace benchd::server {
namespace {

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

std::vector<storage::Run> take_unofficial(std::vector<storage::Run>& runs, OfficialRuns& official) {
  const auto is_unofficial = [&](const storage::Run& run) { return !official.contain(run); };
  std::vector<storage::Run> taken;
  std::ranges::copy_if(runs, std::back_inserter(taken), is_unofficial);
  std::erase_if(runs, is_unofficial);
  return taken;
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
  drop_made_up_absences(devices_, storage.results);
  for (auto& [id, all] : devices_) {
    drop_retired(all, now_us, storage.results);
  }
  std::erase_if(devices_, [](const auto& device) { return device.second.empty(); });
  for (const storage::History& history : unofficial) {
    count_unofficial(identities.of_device(history.series), history);
  }
  run_statistics(devices_);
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

}  // namespace benchd::server
