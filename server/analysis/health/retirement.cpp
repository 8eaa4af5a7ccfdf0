#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "server/analysis/health/judgement.h"
#include "server/analysis/health/survey_steps.h"

namespace benchd::server {
namespace {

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

}  // namespace

void drop_made_up_absences(Survey::Devices& devices, const storage::ResultStore& results) {
  const auto is_made_up = [&](const WatchedSeries& absence) {
    return absence.last_seq <= absence.baseline.last_seq ||
           std::ranges::any_of(devices, [&](const auto& device) {
             return std::ranges::any_of(device.second, [&](const WatchedSeries& other) {
               return makes_up_for(absence, other, results);
             });
           });
  };
  std::set<std::int64_t> ids;
  for (const auto& [id, all] : devices) {
    for (const WatchedSeries& watched : all) {
      if (is_absence(watched) && is_made_up(watched)) {
        ids.insert(watched.series.id);
      }
    }
  }
  for (auto& [id, all] : devices) {
    std::erase_if(all,
                  [&](const WatchedSeries& watched) { return ids.contains(watched.series.id); });
  }
  std::erase_if(devices, [](const auto& device) { return device.second.empty(); });
}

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

}  // namespace benchd::server
