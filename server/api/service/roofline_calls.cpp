#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "server/analysis/roofline/roofline.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "server/node/planning/selection.h"

namespace benchd::server {
namespace {

bool names_by_kind(const std::string& device) {
  return device == "all" || device == "cpu" || device.starts_with("gpu");
}

// A device that no node lists may still have results: imported ones, or those from before it went.
std::optional<v1::Device> device_known_by_results(const storage::ResultStore& results,
                                                  const std::string& whole_id) {
  v1::QueryResultsRequest newest;
  newest.mutable_filter()->set_device(whole_id);
  newest.set_page_size(1);
  const v1::QueryResultsResponse found = results.find(newest, storage::literal_spelling);
  if (found.results().empty() || found.results(0).device().id() != whole_id) {
    return std::nullopt;
  }
  const v1::Result& result = found.results(0);
  v1::Device device;
  device.set_id(whole_id);
  device.set_name(result.device().name());
  device.set_model(result.device().model());
  device.set_node(result.node());
  device.set_node_id(storage::node_identity(result));
  return device;
}

}  // namespace

v1::GetRooflineResponse Service::get_roofline(const v1::GetRooflineRequest& request) const {
  v1::ListDevicesRequest scope;
  *scope.mutable_nodes() = request.nodes();
  const v1::ListDevicesResponse nearby = list_devices(scope);
  scope.add_nodes("all");
  const v1::ListDevicesResponse everywhere =
      std::ranges::all_of(request.devices(), names_by_kind) ? nearby : list_devices(scope);

  std::set<std::pair<std::string, std::string>> named;
  const auto add_matches = [&](const std::string& name, const v1::ListDevicesResponse& listed) {
    bool any = false;
    for (const v1::Device& device : listed.devices()) {
      if (device_matches(device, name)) {
        named.emplace(device.node_id(), device.id());
        any = true;
      }
    }
    return any;
  };
  if (request.devices().empty()) {
    add_matches("all", nearby);
  }
  std::vector<v1::Device> unlisted;
  for (const std::string& name : request.devices()) {
    if (add_matches(name, nearby) || (!names_by_kind(name) && add_matches(name, everywhere))) {
      continue;
    }
    if (const auto device = device_known_by_results(engine_.storage.results, name)) {
      unlisted.push_back(*device);
      continue;
    }
    if (request.nodes().empty()) {
      matching_devices(*engine_.catalog(), name);  // Throws, and says what this node has.
    }
    fail(ErrorKind::not_found, "those nodes have no device '{:.80}'", name);
  }
  const v1::Regime regime =
      request.regime() == v1::REGIME_SUSTAINED ? v1::REGIME_SUSTAINED : v1::REGIME_BURST;
  v1::GetRooflineResponse response;
  for (const v1::Device& device : everywhere.devices()) {
    if (named.contains({device.node_id(), device.id()})) {
      *response.add_rooflines() = describe_roofline(device, engine_.storage.rooflines, regime);
    }
  }
  for (const v1::Device& device : unlisted) {
    *response.add_rooflines() = describe_roofline(device, engine_.storage.rooflines, regime);
  }
  return response;
}

}  // namespace benchd::server
