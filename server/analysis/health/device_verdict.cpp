#include "server/analysis/health/device_verdict.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <string>

#include "common/text/units.h"
#include "common/verdicts/acceptance.h"
#include "server/analysis/health/judgement.h"

namespace benchd::server {
namespace {

// Mean clocks differ this much between any two runs.
constexpr double least_reading_change = 0.03;

std::string throttling_in_words(const v1::Telemetry& telemetry) {
  const std::set<std::string> reasons(telemetry.throttle_reasons().begin(),
                                      telemetry.throttle_reasons().end());
  return reasons.empty() ? "none" : fmt::to_string(fmt::join(reasons, "+"));
}

using ChangeList = google::protobuf::RepeatedPtrField<v1::EnvironmentChange>;

// Explaining a series reads two records, too slow for every series of a fleet after an update.
constexpr std::size_t explained_per_device = 4;
// Beyond this, ten runs are unlikely to show a change of 10%.
constexpr double blinding_noise = 0.05;

google::protobuf::Timestamp timestamp_at(std::int64_t microseconds) {
  return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(microseconds);
}

int gravity_of(const Judgement& judgement) {
  return gravity(judgement.verdict, judgement.needs_attention);
}

bool is_unconfirmed_drop(const Judgement& judgement) {
  return judgement.verdict == v1::VERDICT_INCONCLUSIVE && judgement.change.value_or(0) < 0;
}

void describe_series(const Judgement& judgement, const storage::ResultStore& results,
                     v1::SeriesVerdict& verdict) {
  const WatchedSeries& watched = *judgement.watched;
  const storage::Series& series = watched.series;
  verdict.set_series_key(series.series_key);
  v1::Problem& problem = *verdict.mutable_problem();
  problem = watched.task->problem;
  problem.set_metric(series.metric);
  problem.set_unit(series.unit);
  problem.set_direction(series.direction);
  verdict.set_backend(series.backend);
  verdict.set_platform(series.platform);
  verdict.set_variant(series.variant);
  *verdict.mutable_execution_params() = watched.task->execution_params;
  verdict.set_verdict(judgement.verdict);
  verdict.set_needs_attention(judgement.needs_attention);
  verdict.set_unconfirmed_drop(is_unconfirmed_drop(judgement));
  verdict.set_reason(judgement.reason);
  if (judgement.change) {
    verdict.set_change(*judgement.change);
  }
  if (judgement.began != nullptr) {
    *verdict.mutable_began_at() = timestamp_at(judgement.began->started_at_us);
  }
  verdict.set_run_count(static_cast<std::uint32_t>(watched.runs.size()));
  const storage::Run& newest = telling_run(watched);
  verdict.set_result_id(newest.seq == series.newest_seq ? series.newest_result_id
                                                        : results.at(newest.seq).id());
  if (!std::isnan(newest.value) && !has_trait(newest, storage::Trait::contended)) {
    verdict.set_value(newest.value);
  }
}

void explain_series(const Judgement& judgement, const storage::ResultStore& results,
                    v1::SeriesVerdict& verdict) {
  if (judgement.before == nullptr || judgement.after == nullptr) {
    return;
  }
  const std::vector<v1::EnvironmentChange> changes =
      changed_circumstances(results.at(judgement.before->seq), results.at(judgement.after->seq));
  ChangeList& list = judgement.is_against_peers ? *verdict.mutable_peer_differences()
                                                : *verdict.mutable_environment_changes();
  list.Add(changes.begin(), changes.end());
}

void add_new_changes(const ChangeList& from, ChangeList& to) {
  for (const v1::EnvironmentChange& change : from) {
    if (std::ranges::count(to, change.name(), &v1::EnvironmentChange::name) == 0) {
      *to.Add() = change;
    }
  }
}

// Of two that share a verdict. Only an inconclusive one says nothing of its cause; those are alike
// if their reasons differ only in figures.
bool has_same_cause(const Judgement& a, const Judgement& b) {
  const auto wording = [](std::string reason) {
    std::erase_if(reason, [](char letter) { return letter < 'a' || letter > 'z'; });
    return reason;
  };
  return a.verdict != v1::VERDICT_INCONCLUSIVE || wording(a.reason) == wording(b.reason);
}

// `alike` are the judgements that share the gravest verdict, of `all`.
std::string device_reason(std::span<const Judgement> alike, std::span<const Judgement> all) {
  const Judgement& gravest = alike.front();
  if (gravest.verdict == v1::VERDICT_OK) {
    const auto noisy = std::ranges::count_if(all, [](const Judgement& judgement) {
      return judgement.watched->course.noise > blinding_noise;
    });
    return fmt::format(
        "nothing new in {} series{}", all.size(),
        noisy == 0 ? "" : fmt::format(", but noise could hide a 10% change in {}", noisy));
  }
  std::string reason = fmt::format("{}: {}", gravest.watched->series.workload, gravest.reason);
  std::vector<const Judgement*> unlike;
  std::set<std::string_view> workloads;
  for (const Judgement& judgement : alike.subspan(1)) {
    if (has_same_cause(judgement, gravest)) {
      workloads.insert(judgement.watched->series.workload);
    } else {
      unlike.push_back(&judgement);
    }
  }
  if (!workloads.empty()) {
    reason += fmt::format("; likewise {} more of its {} series ({})",
                          alike.size() - 1 - unlike.size(), all.size(), fmt::join(workloads, ", "));
  }
  if (!unlike.empty()) {
    const bool is_one_cause = std::ranges::all_of(
        unlike, [&](const Judgement* other) { return other->reason == unlike.front()->reason; });
    reason += fmt::format("; {} more: {}", unlike.size(),
                          is_one_cause ? unlike.front()->reason : "inconclusive for other reasons");
  }
  if (const auto others =
          std::ranges::count(all.subspan(alike.size()), true, &Judgement::needs_attention);
      others > 0) {
    reason += fmt::format("; other findings in {} series", others);
  }
  return reason;
}

// Medians, since a single series may be misjudged in size or in date.
void summarise_alike(std::span<const Judgement> alike, v1::DeviceVerdict& device) {
  std::vector<double> changes;
  std::vector<std::int64_t> beginnings;
  for (const Judgement& judgement : alike) {
    if (judgement.change) {
      changes.push_back(*judgement.change);
    }
    if (judgement.began != nullptr) {
      beginnings.push_back(judgement.began->started_at_us);
    }
  }
  if (!changes.empty()) {
    device.set_change(median_level(changes));
  }
  if (!beginnings.empty()) {
    std::ranges::sort(beginnings);
    const bool is_fault = device.verdict() == v1::VERDICT_FAULTY;
    *device.mutable_began_at() =
        timestamp_at(beginnings[is_fault ? 0 : (beginnings.size() - 1) / 2]);
  }
}

void name_device(std::span<const WatchedSeries* const> all, v1::DeviceVerdict& device) {
  const storage::Series& series =
      std::ranges::max(all, {}, [](const auto* watched) { return watched->recency(); })->series;
  device.set_node(series.node);
  device.set_node_id(series.node_id);
  device.mutable_device()->set_id(series.device_id);
  device.mutable_device()->set_name(series.device_name);
  device.mutable_device()->set_model(series.device_model);
  const storage::Run* last_run = nullptr;
  for (const WatchedSeries* watched : all) {
    const auto newest_first = std::views::reverse(watched->runs);
    const auto last = std::ranges::find_if(
        newest_first, [](const auto& run) { return run.status != v1::RESULT_STATUS_FAILED; });
    if (last != newest_first.end() && (last_run == nullptr || last->order > last_run->order)) {
      last_run = &*last;
    }
  }
  if (last_run != nullptr) {
    *device.mutable_last_run_at() = timestamp_at(last_run->started_at_us);
  }
}

}  // namespace

std::vector<v1::EnvironmentChange> changed_circumstances(const v1::Result& before,
                                                         const v1::Result& after) {
  std::vector<v1::EnvironmentChange> changes;
  const auto compare = [&](const std::string& name, const std::string& was, const std::string& is) {
    if (was != is) {
      v1::EnvironmentChange& change = changes.emplace_back();
      change.set_name(name);
      change.set_before(was);
      change.set_after(is);
    }
  };
  // A reading that was not taken is 0.
  const auto compare_readings = [&](const std::string& name, double was, double is,
                                    std::string_view unit) {
    if (was > 0 && is > 0 && std::abs(is / was - 1) >= least_reading_change) {
      compare(name, format_rate(was, unit), format_rate(is, unit));
    }
  };
  for (const auto& [name, value] :
       std::map<std::string, std::string>(after.environment().begin(), after.environment().end())) {
    const bool always_differs =
        name == "load" || name == "host" ||
        (name == "pci_address" && before.device().id() != after.device().id());
    if (!always_differs && before.environment().contains(name)) {
      compare(name, before.environment().at(name), value);
    }
  }
  if (before.has_telemetry() && after.has_telemetry()) {
    const v1::Telemetry& was = before.telemetry();
    const v1::Telemetry& is = after.telemetry();
    compare_readings("clock", was.clock_hz(), is.clock_hz(), "Hz");
    compare_readings("memory_clock", was.memory_clock_hz(), is.memory_clock_hz(), "Hz");
    compare("throttling", throttling_in_words(was), throttling_in_words(is));
  }
  return changes;
}

v1::DeviceVerdict judge_device(std::span<const WatchedSeries* const> series, bool all_series,
                               const storage::ResultStore& results) {
  std::vector<Judgement> all;
  all.reserve(series.size());
  for (const WatchedSeries* watched : series) {
    all.push_back(judge_series(*watched, results));
  }
  if (!std::ranges::all_of(series, &WatchedSeries::is_superseded)) {
    std::erase_if(all, [](const Judgement& judgement) {
      return judgement.watched->is_superseded && !judgement.needs_attention;
    });
  }
  // Nobody waits for a third run of an acceptance test.
  const auto is_one_off = [&](const Judgement& judgement) {
    return judgement.lacks_runs &&
           is_acceptance_suite(results.at(judgement.watched->newest.seq).suite());
  };
  if (!std::ranges::all_of(all, is_one_off)) {
    std::erase_if(all, is_one_off);
  }
  std::ranges::stable_sort(all, std::greater{}, [](const Judgement& judgement) {
    return std::pair(gravity_of(judgement), std::abs(judgement.change.value_or(0)));
  });
  const std::span<const Judgement> alike = std::span(all).first(
      static_cast<std::size_t>(std::ranges::count(all, gravity_of(all.front()), gravity_of)));

  v1::DeviceVerdict device;
  name_device(series, device);
  device.set_series_count(static_cast<std::uint32_t>(all.size()));
  device.set_verdict(all.front().verdict);
  device.set_needs_attention(all.front().needs_attention);
  device.set_unconfirmed_drop(std::ranges::any_of(all, is_unconfirmed_drop));
  device.set_reason(device_reason(alike, all));
  summarise_alike(alike, device);
  for (std::size_t i = 0; i < all.size() && (all_series || all[i].verdict != v1::VERDICT_OK); ++i) {
    v1::SeriesVerdict& verdict = *device.add_series();
    describe_series(all[i], results, verdict);
    if (i < explained_per_device) {
      explain_series(all[i], results, verdict);
    }
    if (i < alike.size()) {
      add_new_changes(verdict.environment_changes(), *device.mutable_environment_changes());
      add_new_changes(verdict.peer_differences(), *device.mutable_peer_differences());
    }
  }
  return device;
}

}  // namespace benchd::server
