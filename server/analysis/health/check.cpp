#include "server/analysis/health/check.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <sstream>
#include <tuple>
#include <unordered_set>

#include "common/error.h"
#include "common/text/units.h"
#include "server/analysis/health/causes.h"
#include "server/analysis/health/counter_faults.h"
#include "server/analysis/health/device_verdict.h"
#include "server/analysis/health/evidence.h"
#include "server/analysis/health/judgement.h"
#include "server/analysis/health/roster.h"
#include "server/base/text.h"

namespace benchd::server {
namespace {

constexpr std::size_t max_baseline_note_bytes = 200;

using DeviceSeries = std::vector<const WatchedSeries*>;

Survey survey_now(const storage::Storage& storage, const FleetView& fleet,
                  const SurveyEvidence& evidence) {
  return {storage, fleet.workloads,
          google::protobuf::util::TimeUtil::TimestampToMicroseconds(fleet.now), evidence};
}

// A suite that has only ever run unofficially is judged by itself, for whoever asks about it.
SurveyEvidence evidence_for(const storage::Storage& storage, const std::string& suite) {
  if (suite.empty()) {
    return {};
  }
  OfficialRuns official(storage.baselines);
  storage::HistoryQuery query{.suite_runs_only = true};
  query.filter.set_suite(suite);
  // The newest run nearly always settles it.
  for (const std::size_t most_runs : {std::size_t{1}, storage::HistoryQuery::all_runs}) {
    query.most_runs = most_runs;
    const std::vector<storage::History> histories = storage.series.histories(query);
    if (histories.empty() || std::ranges::any_of(histories, [&](const storage::History& history) {
          return std::ranges::any_of(
              history.runs, [&](const storage::Run& run) { return official.contain(run); });
        })) {
      return {};
    }
  }
  return {.suite = suite, .is_unofficial = true};
}

// The series with a suite run that meets a filter, which may be empty.
class SeriesChoice {
 public:
  SeriesChoice(const storage::Storage& storage, const v1::ResultFilter& filter)
      : is_narrowed_(filter.ByteSizeLong() > 0) {
    if (is_narrowed_) {
      for (const storage::History& history :
           storage.series.histories({.filter = filter, .suite_runs_only = true, .most_runs = 1})) {
        ids_.insert(history.series.id);
      }
    }
  }

  [[nodiscard]] bool has(const WatchedSeries& watched) const {
    return !is_narrowed_ || ids_.contains(watched.series.id);
  }

 private:
  bool is_narrowed_;
  std::unordered_set<std::int64_t> ids_;
};

// The series in the scope, by device. Any one of a device's ids stands for all of them.
std::vector<DeviceSeries> series_in_scope(const storage::Storage& storage, const Survey& survey,
                                          const v1::CheckScope& scope) {
  v1::ResultFilter place;
  place.set_node(scope.node());
  place.set_device(scope.device());
  v1::ResultFilter work;
  work.set_workload(scope.workload());
  work.set_suite(scope.suite());
  work.set_series_key(scope.series_key());
  const SeriesChoice in_place(storage, place);
  const SeriesChoice of_work(storage, work);
  std::vector<DeviceSeries> devices;
  for (const auto& [id, all] : survey.devices()) {
    // A fault follows a GPU to another machine, and is no longer that of the one it left.
    const std::string& machine =
        std::ranges::max_element(all, {}, &WatchedSeries::recency)->series.machine;
    if (std::ranges::none_of(all, [&](const auto& watched) {
          return watched.series.machine == machine && in_place.has(watched);
        })) {
      continue;
    }
    DeviceSeries chosen;
    for (const WatchedSeries& watched : all) {
      if (of_work.has(watched)) {
        chosen.push_back(&watched);
      }
    }
    if (!chosen.empty()) {
      devices.push_back(std::move(chosen));
    }
  }
  return devices;
}

// A misspelt name must not pass for a clean bill of health.
void require_known_names(const v1::CheckScope& scope, const FleetView& fleet,
                         const Roster& roster) {
  const auto is_known = [&](const std::string& name) {
    return std::ranges::any_of(fleet.nodes.nodes(), [&](const v1::FleetNode& node) {
      return name == "all" || name == node.name() || name == node.id();
    });
  };
  // A name may itself hold a comma.
  std::istringstream names(is_known(scope.node()) ? "" : scope.node());
  for (std::string name; std::getline(names, name, ',');) {
    if (!is_known(name)) {
      fail(ErrorKind::not_found, "there is no node '{:.80}'; 'benchctl nodes' lists them", name);
    }
  }
  if (!scope.device().empty() && std::ranges::none_of(roster.entries(), [&](const auto& entry) {
        return scope_covers(scope, entry.second);
      })) {
    fail(ErrorKind::not_found, "there is no device '{:.80}'; 'benchctl devices' lists them",
         scope.device());
  }
  if (!scope.workload().empty() &&
      std::ranges::count(fleet.workloads, scope.workload(), &v1::Workload::name) == 0) {
    fail(ErrorKind::not_found, "there is no workload '{:.80}'; 'benchctl workloads' lists them",
         scope.workload());
  }
}

// Suites and series are known only by their runs.
void require_known_runs(const v1::CheckScope& scope, const storage::Storage& storage) {
  storage::HistoryQuery query{.suite_runs_only = true, .most_runs = 1};
  query.filter.set_suite(scope.suite());
  if (!scope.suite().empty() && storage.series.histories(query).empty()) {
    fail(ErrorKind::not_found, "there is no run of a suite named '{:.80}'", scope.suite());
  }
  query.filter.clear_suite();
  query.filter.set_series_key(scope.series_key());
  if (!scope.series_key().empty() && storage.series.histories(query).empty()) {
    fail(ErrorKind::not_found, "there is no suite run with the series key '{:.80}'",
         scope.series_key());
  }
}

// Empty unless it is missing.
std::string why_missing(const v1::DeviceVerdict& device, const Roster& roster,
                        const FleetView& fleet, const v1::CheckHealthRequest& request) {
  if (device.verdict() == v1::VERDICT_MISSING && roster.find(device.device().id()) == nullptr) {
    return "";  // it was never there, and its verdict says so
  }
  if (roster.has_vanished(device.device().id(), device.node_id())) {
    return "its node no longer has it";
  }
  const Roster::Entry* entry = roster.find(device.device().id());
  if (entry != nullptr && is_in_contact(*entry->node) &&
      entry->device->state() == v1::DEVICE_STATE_UNAVAILABLE) {
    return "it is unavailable: " + entry->device->unavailable_reason();
  }
  if (!request.has_max_age_s()) {
    return "";
  }
  if (!device.has_last_run_at()) {
    return "it has no suite run that counts";
  }
  const google::protobuf::Timestamp& last = device.last_run_at();
  const double age_s = static_cast<double>(fleet.now.seconds() - last.seconds()) +
                       1e-9 * (fleet.now.nanos() - last.nanos());
  // Unless the node's clock is known to be that far ahead, such a run may be of any age.
  const double lead_s =
      -age_s - (entry == nullptr ? 0 : std::max(0.0, entry->node->clock_offset_s()));
  if (lead_s > request.max_age_s()) {
    return fmt::format("its last suite run that counts is dated {} ahead, so its age is unknown",
                       format_seconds(lead_s));
  }
  return age_s > request.max_age_s()
             ? fmt::format("its last suite run that counts was {} ago", format_seconds(age_s))
             : "";
}

void judge_presence(const Roster& roster, const FleetView& fleet,
                    const v1::CheckHealthRequest& request, v1::DeviceVerdict& device) {
  const Roster::Entry* entry = roster.find(device.device().id());
  if (entry != nullptr) {
    device.set_pci_address(entry->device->pci_address());
  }
  const std::string why = why_missing(device, roster, fleet, request);
  if (why.empty()) {
    return;
  }
  device.set_reason(
      device.needs_attention() ? fmt::format("{}; before that, {}", why, device.reason()) : why);
  device.set_verdict(v1::VERDICT_MISSING);
  device.set_needs_attention(true);
  device.clear_change();
  device.clear_environment_changes();
  device.clear_peer_differences();
  device.clear_began_at();
  if (entry != nullptr && entry->gone != nullptr) {
    *device.mutable_began_at() = entry->gone->since();
  } else if (device.has_last_run_at()) {
    *device.mutable_began_at() = device.last_run_at();
  }
}

void name_as_listed(const Roster::Entry& entry, v1::DeviceVerdict& device) {
  device.set_node(entry.node->name());
  device.set_node_id(entry.node->id());
  device.mutable_device()->set_id(entry.device->id());
  device.mutable_device()->set_name(entry.device->name());
  device.mutable_device()->set_model(entry.device->model());
}

v1::DeviceVerdict judge_in_fleet(const DeviceSeries& series, const storage::Storage& storage,
                                 const Roster& roster, const FleetView& fleet,
                                 const v1::CheckHealthRequest& request) {
  v1::DeviceVerdict device = judge_device(series, request.all_series(), storage.results);
  if (const Roster::Entry* twin = roster.find_twin(device)) {
    name_as_listed(*twin, device);
  }
  judge_presence(roster, fleet, request, device);
  return device;
}

// They are the device's present state, so nobody can accept them.
void judge_counters(const Roster::Entry* entry, const FleetView& fleet, v1::DeviceVerdict& device) {
  if (entry == nullptr || entry->gone != nullptr) {
    return;
  }
  std::vector<CounterFault> faults = counter_faults(*entry->device, entry->device->counters());
  for (auto [one, end] = fleet.failed_checks.equal_range(entry->device->id()); one != end; ++one) {
    faults.push_back({.finding = fmt::format("{} ({})", one->second.name(), one->second.finding()),
                      .remedy = one->second.remedy() + "; then run 'benchctl accept' again"});
  }
  if (faults.empty()) {
    return;
  }
  std::vector<std::string> findings(faults.size());
  std::ranges::transform(faults, findings.begin(), &CounterFault::finding);
  device.set_reason(fmt::format("{}: {}{}", fmt::join(findings, ", "), faults.front().remedy,
                                device.needs_attention() ? "; also " + device.reason() : ""));
  if (!device.needs_attention()) {
    device.clear_change();
    device.clear_began_at();
    device.clear_environment_changes();
    device.clear_peer_differences();
  }
  device.set_verdict(v1::VERDICT_FAULTY);
  device.set_needs_attention(true);
  device.set_pci_address(entry->device->pci_address());
}

// Also for devices on which no suite has run.
void add_counter_verdicts(const Roster& roster, const FleetView& fleet, const v1::CheckScope& scope,
                          v1::CheckHealthResponse& response) {
  if (!scope.workload().empty() || !scope.series_key().empty()) {
    return;
  }
  std::set<std::string> judged;
  for (v1::DeviceVerdict& device : *response.mutable_devices()) {
    judged.insert(device.device().id());
    judge_counters(roster.find(device.device().id()), fleet, device);
  }
  for (const auto& [id, entry] : roster.entries()) {
    v1::DeviceVerdict device;
    if (!judged.contains(id) && scope_covers(scope, entry)) {
      judge_counters(&entry, fleet, device);
    }
    if (device.needs_attention()) {
      name_as_listed(entry, device);
      *response.add_devices() = std::move(device);
    }
  }
}

// A device without runs in the scope is expected to have some if others of its model do. The CPUs
// of a lab that tests only its GPUs are not, and nor are a hub's own devices.
void add_devices_without_runs(const Roster& roster, const FleetView& fleet,
                              const v1::CheckHealthRequest& request,
                              v1::CheckHealthResponse& response) {
  const v1::CheckScope& scope = request.scope();
  if (!scope.series_key().empty()) {
    return;
  }
  std::set<std::string> models;
  std::set<std::string> judged;
  for (const v1::DeviceVerdict& device : response.devices()) {
    models.insert(device.device().model());
    judged.insert(device.device().id());
  }
  std::vector<std::string> untested;
  for (const auto& [id, entry] : roster.entries()) {
    const bool is_of_hub = entry.node->local() && fleet.nodes.nodes_size() > 1;
    const bool is_expected = !is_of_hub && entry.node->state() != v1::NODE_STATE_PUSHED &&
                             (models.empty() || models.contains(entry.device->model()));
    if (judged.contains(id) || !is_expected || entry.gone != nullptr ||
        !scope_covers(scope, entry)) {
      continue;
    }
    if (request.has_max_age_s()) {
      v1::DeviceVerdict& device = *response.add_devices();
      name_as_listed(entry, device);
      judge_presence(roster, fleet, request, device);
    } else if (!models.empty()) {
      untested.push_back(fmt::format("{} {}", entry.node->name(), entry.device->name()));
    }
  }
  if (!untested.empty()) {
    std::ranges::sort(untested);
    const bool is_any_run_wanted = scope.suite().empty() && scope.workload().empty();
    response.add_notes(fmt::format("{} on {}",
                                   is_any_run_wanted ? "no suite has run" : "no suite run matches",
                                   some_of(untested)));
  }
}

void note_stale_nodes(const FleetView& fleet, const v1::CheckScope& scope,
                      v1::CheckHealthResponse& response) {
  std::vector<std::string> silent;
  std::vector<std::string> behind;
  for (const v1::FleetNode& node : fleet.nodes.nodes()) {
    if (node.state() != v1::NODE_STATE_ONLINE && node.state() != v1::NODE_STATE_PUSHED &&
        scope_covers(scope, node)) {
      (is_in_contact(node) ? behind : silent).push_back(node.name());
    }
  }
  if (!silent.empty()) {
    response.add_notes("out of contact, and judged by the runs copied earlier: " + some_of(silent));
  }
  if (!behind.empty()) {
    response.add_notes("catching up, and judged by the runs copied so far: " + some_of(behind));
  }
}

void note_unofficial_runs(std::span<const DeviceSeries> devices, UnofficialRuns all,
                          v1::CheckHealthResponse& response) {
  for (const WatchedSeries* watched : std::views::join(devices)) {
    all.count += watched->unofficial.count;
    all.wrong += watched->unofficial.wrong;
  }
  if (all.count > 0) {
    response.add_notes(fmt::format(
        "runs of unofficial suites since the last official ones: {}, of which {} wrong. To have "
        "such runs judged, install the suite in suite_dir, or submit it as this daemon's admin",
        all.count, all.wrong));
  }
}

void sort_gravest_first(google::protobuf::RepeatedPtrField<v1::DeviceVerdict>& devices) {
  const auto rank = [](const v1::DeviceVerdict* device) {
    const std::string& name = device->device().name();
    return std::tuple(-gravity(device->verdict(), device->needs_attention()),
                      std::string_view(device->node()), name.size(), std::string_view(name));
  };
  std::stable_sort(devices.pointer_begin(), devices.pointer_end(),
                   [&](const auto* one, const auto* other) { return rank(one) < rank(other); });
}

}  // namespace

v1::CheckHealthResponse check_fleet(const storage::Storage& storage, const FleetView& fleet,
                                    const v1::CheckHealthRequest& request) {
  if (request.has_max_age_s() &&
      (!std::isfinite(request.max_age_s()) || request.max_age_s() <= 0)) {
    fail(ErrorKind::invalid_input, "max_age must be a time above 0");
  }
  const Roster roster(fleet.nodes);
  SurveyEvidence evidence = request.only_runs_of_suite()
                                ? SurveyEvidence{.suite = request.scope().suite()}
                                : evidence_for(storage, request.scope().suite());
  evidence.ignores_minimums = request.ignore_minimums();
  const Survey survey = survey_now(storage, fleet, evidence);
  v1::CheckHealthResponse response;
  const std::vector<DeviceSeries> devices = series_in_scope(storage, survey, request.scope());
  for (const DeviceSeries& series : devices) {
    *response.add_devices() = judge_in_fleet(series, storage, roster, fleet, request);
  }
  note_unofficial_runs(devices,
                       request.scope().ByteSizeLong() == 0 ? survey.unjudged() : UnofficialRuns{},
                       response);
  if (evidence.is_unofficial) {
    response.add_notes(
        "this suite is unofficial, so its verdicts raise no alert and drain no node");
  }
  if (response.devices().empty()) {
    require_known_names(request.scope(), fleet, roster);
    if (!survey.devices().empty()) {
      require_known_runs(request.scope(), storage);
    }
    response.add_notes(fmt::format(
        "{}; run 'benchctl submit --suite quick --repeat 3' now, and again from time to time",
        survey.devices().empty() ? "there are no official suite runs to judge"
                                 : "no suite run matches"));
  }
  add_devices_without_runs(roster, fleet, request, response);
  add_counter_verdicts(roster, fleet, request.scope(), response);
  note_stale_nodes(fleet, request.scope(), response);
  sort_gravest_first(*response.mutable_devices());
  group_by_cause(response);
  return response;
}

Findings find_for_comparisons(const storage::Storage& storage, const FleetView& fleet) {
  const Roster roster(fleet.nodes);
  const Survey survey = survey_now(storage, fleet, {});
  DeviceIdentities identities(storage.results);
  Findings findings;
  for (const DeviceSeries& series : series_in_scope(storage, survey, {})) {
    v1::DeviceVerdict device = judge_in_fleet(series, storage, roster, fleet, {});
    judge_counters(roster.find(device.device().id()), fleet, device);
    device.clear_series();
    findings.devices.emplace(identities.on_its_machine(series.front()->series), device);
    for (const WatchedSeries* watched : series) {
      const std::size_t began = watched->course.present_begin;
      const bool has_moved =
          !watched->levels.empty() && (began > 0 || watched->baseline.first_seq > 0);
      findings.present_levels[watched->series.id] =
          has_moved ? watched->measured_run(began).order : 0;
    }
  }
  return findings;
}

v1::AcceptBaselineResponse accept_present_state(storage::Storage& storage, const FleetView& fleet,
                                                const v1::AcceptBaselineRequest& request,
                                                const std::string& caller) {
  if (request.note().size() > max_baseline_note_bytes) {
    fail(ErrorKind::invalid_input, "a note is at most {} bytes long", max_baseline_note_bytes);
  }
  if (request.scope().ByteSizeLong() == 0 && !request.all()) {
    fail(ErrorKind::invalid_input,
         "say what to accept with --node, --device, --workload, --suite or --series-key; --all "
         "accepts every slow-down and fault that 'benchctl check' shows");
  }
  const Roster roster(fleet.nodes);
  const SurveyEvidence evidence = evidence_for(storage, request.scope().suite());
  const Survey survey = survey_now(storage, fleet, evidence);
  storage::Baselines baselines;
  v1::AcceptBaselineResponse response;
  for (const DeviceSeries& device : series_in_scope(storage, survey, request.scope())) {
    if (v1::DeviceVerdict found = judge_in_fleet(device, storage, roster, fleet, {});
        found.verdict() != v1::VERDICT_OK) {
      *response.add_accepted() = std::move(found);
    }
    for (const WatchedSeries* watched : device) {
      const storage::Series& series = watched->series;
      storage::Baseline baseline = present_baseline(*watched);
      baseline.forgotten =
          request.forget() || roster.has_vanished(series.device_id, series.node_id);
      baseline.accepted_by = caller;
      baseline.note = request.note();
      response.set_series_count(response.series_count() + 1);
      response.set_forgotten_count(response.forgotten_count() + (baseline.forgotten ? 1 : 0));
      baselines[evidence.baseline_key(series)] = std::move(baseline);
    }
  }
  if (baselines.empty()) {
    require_known_names(request.scope(), fleet, roster);
    fail(ErrorKind::not_found, "no suite run matches, so there is nothing to accept");
  }
  response.set_acceptance_id(storage.baselines.accept(baselines));
  sort_gravest_first(*response.mutable_accepted());
  return response;
}

}  // namespace benchd::server
