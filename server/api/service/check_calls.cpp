#include <malloc.h>
#include <spdlog/spdlog.h>

#include <mutex>

#include "server/analysis/health/check.h"
#include "server/analysis/health/counter_faults.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "server/base/clock.h"

namespace benchd::server {
namespace {

FleetView fleet_view_of(const Service& service) {
  v1::ListWorkloadsRequest everywhere;
  everywhere.add_nodes("all");
  const v1::ListWorkloadsResponse listed = service.list_workloads(everywhere);
  FleetView fleet{.nodes = service.list_nodes({}),
                  .workloads = {listed.workloads().begin(), listed.workloads().end()},
                  .now = timestamp_now()};
  for (const v1::FleetNode& node : fleet.nodes.nodes()) {
    for (const v1::AcceptanceCheck& check : service.standing_failures(node)) {
      fleet.failed_checks.emplace(check.device().id(), check);
    }
  }
  return fleet;
}

std::mutex& survey_mutex() {
  static std::mutex mutex;
  return mutex;
}

// Each call loads every suite run of the fleet, so they take turns.
template <typename Call>
auto survey_in_turn(const Call& call) {
  const std::scoped_lock turn(survey_mutex());
  auto response = call();
  // Otherwise each thread that has served one would keep the memory of every history.
  ::malloc_trim(0);
  return response;
}

// All that verdicts take from the list.
std::string roster_version(const v1::ListNodesResponse& nodes) {
  std::string version;
  for (const v1::FleetNode& node : nodes.nodes()) {
    version += fmt::format("\n{} {} {} {}", node.id(), node.name(), static_cast<int>(node.state()),
                           node.missing_devices_size());
    for (const v1::Device& device : node.devices()) {
      version += device.id() + (device.state() == v1::DEVICE_STATE_UNAVAILABLE ? "!" : " ");
      for (const CounterFault& fault : counter_faults(device, device.counters())) {
        version += fault.finding;
      }
    }
  }
  return version;
}

}  // namespace

v1::CheckHealthResponse Service::check_health(const v1::CheckHealthRequest& request) const {
  return survey_in_turn(
      [&] { return check_fleet(engine_.storage, fleet_view_of(*this), request); });
}

v1::AcceptBaselineResponse Service::accept_baseline(const Caller& caller,
                                                    const v1::AcceptBaselineRequest& request) {
  return survey_in_turn([&] {
    return accept_present_state(engine_.storage, fleet_view_of(*this), request, caller.name);
  });
}

v1::UndoAcceptanceResponse Service::undo_acceptance(const Caller& caller,
                                                    const v1::UndoAcceptanceRequest& request) {
  const storage::Acceptance undone = engine_.storage.baselines.undo(request.acceptance_id());
  spdlog::info("{} undid acceptance {}", caller.name, undone.id);
  v1::UndoAcceptanceResponse response;
  response.set_acceptance_id(undone.id);
  response.set_series_count(undone.series_count);
  return response;
}

std::string Service::verdicts_version() const {
  return engine_.storage.baselines.version() + roster_version(list_nodes({}));
}

std::shared_ptr<const Findings> Service::findings() const {
  const std::string version = verdicts_version();
  const std::scoped_lock turn(survey_mutex());
  if (version != findings_version_) {
    findings_ = std::make_shared<const Findings>(
        find_for_comparisons(engine_.storage, fleet_view_of(*this)));
    findings_version_ = version;
    ::malloc_trim(0);
  }
  return findings_;
}

}  // namespace benchd::server
