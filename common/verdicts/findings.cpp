#include "common/verdicts/findings.h"

#include <fmt/ranges.h>

#include <map>
#include <set>
#include <utility>

namespace benchd {
namespace {

FindingRow row_of_group(const v1::CheckHealthResponse& response, const v1::FindingGroup& group) {
  std::set<std::string> nodes;
  std::set<std::string> models;
  for (const std::uint32_t place : group.devices()) {
    const v1::DeviceVerdict& device = response.devices().at(static_cast<int>(place));
    nodes.insert(device.node());
    models.insert(device.device().model());
  }
  const auto one_or_count = [](const std::set<std::string>& names, const char* noun) {
    return names.size() == 1 ? *names.begin() : fmt::format("{} {}", names.size(), noun);
  };
  const std::string changes = list_changes(group.environment_changes());
  return {.first = &response.devices(static_cast<int>(group.devices(0))),
          .node = one_or_count(nodes, "nodes"),
          .device = fmt::format("{} devices", group.devices_size()),
          .model = one_or_count(models, "models"),
          .finding = group.reason() + (changes.empty() ? "" : "; changed on all: " + changes)};
}

}  // namespace

std::string list_changes(const EnvironmentChanges& changes) {
  std::vector<std::string> parts;
  for (const v1::EnvironmentChange& change : changes) {
    parts.push_back(fmt::format("{} {} → {}", change.name(), change.before(), change.after()));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string list_peer_differences(const EnvironmentChanges& differences) {
  std::vector<std::string> parts;
  for (const v1::EnvironmentChange& one : differences) {
    parts.push_back(fmt::format("{} {} (others: {})", one.name(), one.after(), one.before()));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

// The id and the address are long, and needed only to find a device that has a fault.
std::string device_finding(const v1::DeviceVerdict& device) {
  std::string text = explained_reason(device);
  if (device.verdict() != v1::VERDICT_OK) {
    const std::string& address = device.pci_address();
    text += fmt::format(" [{}{}]", device.device().id(), address.empty() ? "" : ", PCI " + address);
  }
  return text;
}

std::vector<FindingRow> finding_rows(const v1::CheckHealthResponse& response, bool in_groups) {
  std::map<std::int64_t, const v1::FindingGroup*> groups;
  for (const v1::FindingGroup& group : response.groups()) {
    for (const std::uint32_t place : group.devices()) {
      groups[place] = &group;
    }
  }
  std::vector<FindingRow> rows;
  for (int place = 0; place < response.devices_size(); ++place) {
    const v1::DeviceVerdict& device = response.devices(place);
    if (const v1::FindingGroup* group = in_groups ? groups[place] : nullptr; group == nullptr) {
      rows.push_back({&device, device.node(), device.device().name(), device.device().model(),
                      device_finding(device)});
    } else if (std::cmp_equal(group->devices(0), place)) {
      rows.push_back(row_of_group(response, *group));
    }
  }
  return rows;
}

}  // namespace benchd
