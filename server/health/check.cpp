#include "server/health/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <unordered_set>

#include "common/error.h"
#include "common/units.h"
#include "server/health/device_verdict.h"
#include "server/health/judgement.h"
#include "server/health/roster.h"

namespace benchd::server {
namespace {

constexpr std::size_t max_baseline_note_bytes = 200;

using DeviceSeries = std::vector<const WatchedSeries*>;

// The series in the scope, by device.
std::vector<DeviceSeries> series_in_scope(const storage::Storage& storage, const Survey& survey,
                                          const v1::CheckScope& scope) {
  const bool is_narrowed = scope.ByteSizeLong() > 0;
  std::unordered_set<std::int64_t> ids;
  if (is_narrowed) {
    storage::HistoryQuery query{.suite_runs_only = true, .most_runs = 1};
    query.filter.set_node(scope.node());
    query.filter.set_device(scope.device());
    query.filter.set_workload(scope.workload());
    query.filter.set_suite(scope.suite());
    query.filter.set_series_key(scope.series_key());
    for (const storage::History& history : storage.series.histories(query)) {
      ids.insert(history.series.id);
    }
  }
  std::vector<DeviceSeries> devices;
  for (const auto& [id, all] : survey.devices()) {
    DeviceSeries chosen;
    for (const WatchedSeries& watched : all) {
      if (!is_narrowed || ids.contains(watched.series.id)) {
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
  if (!scope.node().empty() && std::ranges::none_of(fleet.nodes.nodes(), [&](const auto& node) {
        return scope_covers(scope, node);
      })) {
    fail(ErrorKind::not_found, "there is no node '{:.80}'; 'benchctl nodes' lists them",
         scope.node());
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
  if (roster.has_vanished(device.device().id(), device.node_id())) {
    return "its node no longer has it";
  }
  const Roster::Entry* entry = roster.find(device.device().id());
  if (entry != nullptr && entry->node->state() == v1::NODE_STATE_ONLINE &&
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

v1::DeviceVerdict verdict_without_runs(const Roster::Entry& entry) {
  v1::DeviceVerdict device;
  device.set_node(entry.node->name());
  device.set_node_id(entry.node->id());
  device.mutable_device()->set_id(entry.device->id());
  device.mutable_device()->set_name(entry.device->name());
  device.mutable_device()->set_model(entry.device->model());
  return device;
}

// The first few, and how many more.
std::string some_of(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 5);
  return fmt::format(
      "{}{}", fmt::join(std::span(names).first(shown), ", "),
      shown == names.size() ? "" : fmt::format(" and {} more", names.size() - shown));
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
    const bool is_expected =
        !is_of_hub && (models.empty() || models.contains(entry.device->model()));
    if (judged.contains(id) || !is_expected || entry.gone != nullptr ||
        !scope_covers(scope, entry)) {
      continue;
    }
    if (request.has_max_age_s()) {
      judge_presence(roster, fleet, request, *response.add_devices() = verdict_without_runs(entry));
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

void note_unreachable_nodes(const FleetView& fleet, const v1::CheckScope& scope,
                            v1::CheckHealthResponse& response) {
  std::vector<std::string> names;
  for (const v1::FleetNode& node : fleet.nodes.nodes()) {
    if (node.state() != v1::NODE_STATE_ONLINE && scope_covers(scope, node)) {
      names.push_back(node.name());
    }
  }
  if (!names.empty()) {
    response.add_notes("out of contact, and judged by the runs copied earlier: " + some_of(names));
  }
}

}  // namespace

v1::CheckHealthResponse check_fleet(const storage::Storage& storage, const FleetView& fleet,
                                    const v1::CheckHealthRequest& request) {
  if (request.has_max_age_s() &&
      (!std::isfinite(request.max_age_s()) || request.max_age_s() <= 0)) {
    fail(ErrorKind::invalid_input, "max_age must be a time above 0");
  }
  const Roster roster(fleet.nodes);
  const Survey survey(storage, fleet.workloads,
                      {.suite = request.only_runs_of_suite() ? request.scope().suite() : "",
                       .ignores_minimums = request.ignore_minimums()});
  v1::CheckHealthResponse response;
  for (const DeviceSeries& series : series_in_scope(storage, survey, request.scope())) {
    v1::DeviceVerdict& device = *response.add_devices();
    device = judge_device(series, request.all_series(), storage.results);
    judge_presence(roster, fleet, request, device);
  }
  if (response.devices().empty()) {
    require_known_names(request.scope(), fleet, roster);
    if (!survey.devices().empty()) {
      require_known_runs(request.scope(), storage);
    }
    response.add_notes(fmt::format(
        "{}; run 'benchctl submit --suite quick --repeat 3' now, and again from time to time",
        survey.devices().empty() ? "there are no suite runs to judge" : "no suite run matches"));
  }
  add_devices_without_runs(roster, fleet, request, response);
  note_unreachable_nodes(fleet, request.scope(), response);
  const auto rank = [](const v1::DeviceVerdict* device) {
    const std::string& name = device->device().name();
    return std::tuple(-gravity(device->verdict(), device->needs_attention()),
                      std::string_view(device->node()), name.size(), std::string_view(name));
  };
  std::stable_sort(response.mutable_devices()->pointer_begin(),
                   response.mutable_devices()->pointer_end(),
                   [&](const auto* one, const auto* other) { return rank(one) < rank(other); });
  return response;
}

v1::AcceptBaselineResponse accept_present_state(storage::Storage& storage, const FleetView& fleet,
                                                const v1::AcceptBaselineRequest& request,
                                                const std::string& caller) {
  if (request.note().size() > max_baseline_note_bytes) {
    fail(ErrorKind::invalid_input, "a note is at most {} bytes long", max_baseline_note_bytes);
  }
  const Roster roster(fleet.nodes);
  const Survey survey(storage, fleet.workloads);
  storage::Baselines baselines;
  v1::AcceptBaselineResponse response;
  for (const DeviceSeries& device : series_in_scope(storage, survey, request.scope())) {
    for (const WatchedSeries* watched : device) {
      const storage::Series& series = watched->series;
      storage::Baseline baseline = present_baseline(*watched);
      baseline.forgotten =
          request.forget() || roster.has_vanished(series.device_id, series.node_id);
      baseline.accepted_by = caller;
      baseline.note = request.note();
      response.set_series_count(response.series_count() + 1);
      response.set_forgotten_count(response.forgotten_count() + (baseline.forgotten ? 1 : 0));
      baselines[{series.series_key, series.node_id}] = std::move(baseline);
    }
  }
  if (baselines.empty()) {
    require_known_names(request.scope(), fleet, roster);
    fail(ErrorKind::not_found, "no suite run matches, so there is nothing to accept");
  }
  storage.baselines.accept(baselines);
  return response;
}

}  // namespace benchd::server
