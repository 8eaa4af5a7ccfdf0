#include <map>
#include <tuple>
#include <utility>

#include "server/analysis/compare.h"

namespace benchd::server {
namespace {

using DevicesByNodeName = std::multimap<std::string, const v1::Device*>;

// Null unless just one fits. A GPU keeps its id through a reinstall, but a CPU does not.
const v1::Device* successor_of(const storage::Series& series, const DevicesByNodeName& present) {
  const v1::Device* found = nullptr;
  const auto [first, last] = present.equal_range(series.node);
  for (auto entry = first; entry != last; ++entry) {
    const v1::Device& device = *entry->second;
    const bool is_same_cpu = device.kind() == v1::DEVICE_KIND_CPU &&
                             device.name() == series.device_name &&
                             device.model() == series.device_model;
    if (device.id() != series.device_id && !is_same_cpu) {
      continue;
    }
    if (found != nullptr) {
      return nullptr;
    }
    found = &device;
  }
  return found;
}

}  // namespace

void join_reinstalled_nodes(std::vector<storage::History>& histories,
                            const std::set<std::string>& members,
                            const v1::ListDevicesResponse& present) {
  DevicesByNodeName devices;
  for (const v1::Device& device : present.devices()) {
    devices.emplace(device.node(), &device);
  }
  std::set<std::tuple<std::string, std::string, std::string>> run_since;
  for (const storage::History& history : histories) {
    const storage::Series& series = history.series;
    if (members.contains(series.node_id)) {
      run_since.emplace(series.node_id, series.device_id, series.problem_key);
    }
  }
  std::vector<storage::History> kept;
  for (storage::History& history : histories) {
    storage::Series& series = history.series;
    if (const v1::Device* successor =
            members.contains(series.node_id) ? nullptr : successor_of(series, devices)) {
      series.node_id = successor->node_id();
      series.device_id = successor->id();
      if (run_since.contains({series.node_id, series.device_id, series.problem_key})) {
        continue;
      }
    }
    kept.push_back(std::move(history));
  }
  histories = std::move(kept);
}

}  // namespace benchd::server
