#include "server/analysis/health/roster.h"

#include "server/analysis/health/evidence.h"

namespace benchd::server {

Roster::Roster(const v1::ListNodesResponse& nodes) {
  for (const v1::FleetNode& node : nodes.nodes()) {
    nodes_[node.id()] = &node;
    // A device that has moved is missing from one node and present on another, which counts.
    for (const v1::MissingDevice& gone : node.missing_devices()) {
      entries_.try_emplace(gone.device().id(), Entry{&node, &gone.device(), &gone});
    }
    for (const v1::Device& device : node.devices()) {
      if (node.state() != v1::NODE_STATE_PUSHED || !entries_.contains(device.id())) {
        entries_[device.id()] = {&node, &device};
      }
    }
  }
}

const Roster::Entry* Roster::find(const std::string& device_id) const {
  const auto found = entries_.find(device_id);
  return found == entries_.end() ? nullptr : &found->second;
}

const Roster::Entry* Roster::find_twin(const v1::DeviceVerdict& judged) const {
  const auto own = nodes_.find(judged.node_id());
  if (own != nodes_.end() && own->second->state() != v1::NODE_STATE_PUSHED) {
    return nullptr;
  }
  const v1::DeviceRef& wanted = judged.device();
  for (const auto& [id, entry] : entries_) {
    const bool is_alike = !is_portable_id(wanted.id()) && entry.device->name() == wanted.name() &&
                          entry.device->model() == wanted.model();
    if (entry.node->name() == judged.node() && entry.node->state() != v1::NODE_STATE_PUSHED &&
        (id == wanted.id() || is_alike)) {
      return &entry;
    }
  }
  return nullptr;
}

bool Roster::has_vanished(const std::string& device_id, const std::string& node_id) const {
  if (const Entry* entry = find(device_id)) {
    return entry->gone != nullptr;
  }
  const auto node = nodes_.find(node_id);
  return node != nodes_.end() && is_in_contact(*node->second) && !node->second->devices().empty();
}

bool is_in_contact(const v1::FleetNode& node) {
  return node.state() == v1::NODE_STATE_ONLINE || node.state() == v1::NODE_STATE_CATCHING_UP;
}

bool scope_covers(const v1::CheckScope& scope, const v1::FleetNode& node) {
  const auto lists = [&](const std::string& item) {
    return ("," + scope.node() + ",").find("," + item + ",") != std::string::npos;
  };
  return scope.node().empty() || lists("all") || lists(node.name()) || lists(node.id());
}

bool scope_covers(const v1::CheckScope& scope, const Roster::Entry& entry) {
  const std::string& wanted = scope.device();
  const v1::Device& device = *entry.device;
  return scope_covers(scope, *entry.node) &&
         (wanted == "all" || wanted == device.name() || device.id().starts_with(wanted) ||
          (wanted == "gpu" && device.kind() == v1::DEVICE_KIND_GPU));
}

}  // namespace benchd::server
