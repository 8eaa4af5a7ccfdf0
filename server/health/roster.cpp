#include "server/health/roster.h"

namespace benchd::server {

Roster::Roster(const v1::ListNodesResponse& nodes) {
  for (const v1::FleetNode& node : nodes.nodes()) {
    nodes_[node.id()] = &node;
    // A device that has moved is missing from one node and present on another, which counts.
    for (const v1::MissingDevice& gone : node.missing_devices()) {
      entries_.try_emplace(gone.device().id(), Entry{&node, &gone.device(), &gone});
    }
    for (const v1::Device& device : node.devices()) {
      entries_[device.id()] = {&node, &device};
    }
  }
}

const Roster::Entry* Roster::find(const std::string& device_id) const {
  const auto found = entries_.find(device_id);
  return found == entries_.end() ? nullptr : &found->second;
}

bool Roster::has_vanished(const std::string& device_id, const std::string& node_id) const {
  if (const Entry* entry = find(device_id)) {
    return entry->gone != nullptr;
  }
  const auto node = nodes_.find(node_id);
  return node != nodes_.end() && node->second->state() == v1::NODE_STATE_ONLINE &&
         !node->second->devices().empty();
}

bool scope_covers(const v1::CheckScope& scope, const v1::FleetNode& node) {
  return scope.node().empty() || scope.node() == node.name() || scope.node() == node.id();
}

bool scope_covers(const v1::CheckScope& scope, const Roster::Entry& entry) {
  const std::string& wanted = scope.device();
  const v1::Device& device = *entry.device;
  return scope_covers(scope, *entry.node) &&
         (wanted == "all" || wanted == device.name() || device.id().starts_with(wanted) ||
          (wanted == "gpu" && device.kind() == v1::DEVICE_KIND_GPU));
}

}  // namespace benchd::server
