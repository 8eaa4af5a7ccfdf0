#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "server/analysis/compare/compare.h"
#include "server/analysis/compare/reply.h"
#include "server/analysis/compare/samples.h"
#include "server/analysis/health/steps.h"

namespace benchd::server {
namespace {

bool shows_level(const storage::Run& run) {
  return run.value > 0 && !has_trait(run, storage::Trait::contended);
}

bool is_known_to_check(const storage::Run& run) {
  return has_trait(run, storage::Trait::in_suite) && !has_trait(run, storage::Trait::unofficial) &&
         regime_of(run) == v1::REGIME_BURST;
}

// Where the present level begins, by the test that `check` uses.
std::int64_t last_step(const std::vector<storage::Run>& runs) {
  std::vector<double> levels;
  std::vector<std::int64_t> orders;
  for (const storage::Run& run : runs) {
    if (shows_level(run)) {
      levels.push_back(std::log(run.value));
      orders.push_back(run.order);
    }
  }
  if (levels.empty()) {
    return 0;
  }
  const Levels all = levels;
  const std::size_t began = follow_course(all, NoisePool({&all, 1}), 1).present_begin;
  return began == 0 ? 0 : orders[began];
}

// Unless that would leave no figure, as when a filter asks for earlier times.
void drop_runs_before(std::int64_t order, std::vector<storage::Run>& runs) {
  const auto first = std::ranges::lower_bound(runs, order, {}, &storage::Run::order);
  if (std::any_of(first, runs.end(), shows_level)) {
    runs.erase(runs.begin(), first);
  }
}

// A device's identity comes from one of its results, and not all of them may tell its address.
const v1::DeviceVerdict* find_verdict(const Findings& findings, const std::string& identity,
                                      const storage::Series& series) {
  auto found = findings.devices.find(identity);
  if (found == findings.devices.end()) {
    found = std::ranges::find_if(findings.devices, [&](const auto& entry) {
      return entry.second.device().id() == series.device_id &&
             entry.second.node_id() == series.node_id;
    });
  }
  return found == findings.devices.end() ? nullptr : &found->second;
}

}  // namespace

void HistoryArranger::meet(const std::vector<storage::History>& histories) {
  for (const storage::History& history : histories) {
    const storage::Series& series = history.series;
    const auto [known, is_new] = devices_.try_emplace(identities_.on_its_machine(series));
    MetDevice& device = known->second;
    device_of_series_[series.id] = &device;
    if (const auto* judged = is_new ? find_verdict(findings_, known->first, series) : nullptr) {
      device = {
          .node_id = judged->node_id(), .device_id = judged->device().id(), .verdict = judged};
    }
    device.has_several_ids =
        device.has_several_ids || (!device.node_id.empty() && device.node_id != series.node_id);
    if (device.verdict == nullptr && (is_new || history.runs.back().order > device.newest_order)) {
      device.node_id = series.node_id;
      device.device_id = series.device_id;
      device.newest_order = history.runs.back().order;
    }
  }
}

void HistoryArranger::keep_present_runs(storage::History& history) {
  std::vector<storage::Run>& runs = history.runs;
  const std::size_t count = runs.size();
  const auto judged = findings_.present_levels.find(history.series.id);
  if (judged != findings_.present_levels.end()) {
    drop_runs_before(judged->second, runs);
  }
  if (judged == findings_.present_levels.end() || !std::ranges::all_of(runs, is_known_to_check)) {
    drop_runs_before(last_step(runs), runs);
  }
  changed_series_ += runs.size() < count ? 1 : 0;
}

void HistoryArranger::rename(storage::Series& series) const {
  const MetDevice& device = *device_of_series_.at(series.id);
  series.node_id = device.node_id;
  series.device_id = device.device_id;
}

std::vector<storage::History> HistoryArranger::arrange(std::vector<storage::History> histories) {
  // On each problem, a device stands on the runs of the node id that ran it last.
  using Work = std::tuple<const MetDevice*, std::string, v1::Regime>;
  const auto work_of = [&](const storage::History& history) {
    return Work(device_of_series_.at(history.series.id), history.series.problem_key,
                regime_of(history.runs.back()));
  };
  const auto has_several_ids = [&](const storage::History& history) {
    return device_of_series_.at(history.series.id)->has_several_ids;
  };
  std::map<Work, std::pair<std::int64_t, std::string>> last_runner;
  for (const storage::History& history : histories) {
    if (has_several_ids(history)) {
      auto& last = last_runner[work_of(history)];
      last = std::max(last, std::pair(history.runs.back().order, history.series.node_id));
    }
  }
  std::erase_if(histories, [&](const storage::History& history) {
    return has_several_ids(history) &&
           last_runner.at(work_of(history)).second != history.series.node_id;
  });
  for (storage::History& history : histories) {
    rename(history.series);
    keep_present_runs(history);
  }
  return histories;
}

v1::ListSeriesResponse summarise_series(std::vector<storage::History> histories, std::size_t limit,
                                        const CompareSources& sources) {
  v1::ListSeriesResponse response;
  response.set_series_count(static_cast<std::uint32_t>(histories.size()));
  std::ranges::sort(histories, std::greater(), [](const storage::History& history) {
    return recency_of(history.runs.back());
  });
  histories.resize(std::min<std::size_t>(histories.size(), limit == 0 ? 1000 : limit));
  CompareReply reply(sources);
  for (const auto& [series, runs] : histories) {
    v1::SeriesSummary summary;
    reply.name_case(series, runs.back(), summary);
    summary.set_series_key(series.series_key);
    summary.set_variant_revision(series.variant_revision);
    *summary.mutable_last_run_at() =
        google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(runs.back().started_at_us);
    if (!reply.admit(summary)) {
      break;
    }
    *response.add_series() = std::move(summary);
  }
  return response;
}

}  // namespace benchd::server
