#include "server/analysis/health/causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "server/base/text.h"

namespace benchd::server {
namespace {

using Cause = std::tuple<v1::Verdict, std::string, std::string>;
using Places = std::vector<std::uint32_t>;

std::vector<Cause> possible_causes(const v1::DeviceVerdict& device) {
  if (device.verdict() == v1::VERDICT_MISSING) {
    return {{device.verdict(), device.node_id(), device.reason()}};
  }
  std::vector<Cause> causes;
  for (const v1::EnvironmentChange& change : device.environment_changes()) {
    // These are readings, which follow from a cause.
    const bool is_effect = change.name() == "clock" || change.name() == "memory_clock" ||
                           change.name() == "throttling";
    if (!is_effect && (device.needs_attention() || device.verdict() == v1::VERDICT_FASTER)) {
      causes.emplace_back(device.verdict(), change.name(), change.after());
    }
  }
  return causes;
}

v1::FindingGroup group_of(const v1::CheckHealthResponse& response, const Places& places) {
  const v1::DeviceVerdict& first = response.devices(static_cast<int>(places.front()));
  v1::FindingGroup group;
  group.set_verdict(first.verdict());
  group.mutable_devices()->Add(places.begin(), places.end());
  std::vector<v1::EnvironmentChange> common(first.environment_changes().begin(),
                                            first.environment_changes().end());
  std::vector<std::string> names;
  for (const std::uint32_t place : places) {
    const v1::DeviceVerdict& device = response.devices(static_cast<int>(place));
    names.push_back(device.node() + " " + device.device().name());
    std::erase_if(common, [&](const v1::EnvironmentChange& change) {
      return std::ranges::none_of(device.environment_changes(), [&](const auto& other) {
        return other.name() == change.name() && other.after() == change.after();
      });
    });
  }
  group.mutable_environment_changes()->Add(common.begin(), common.end());
  group.set_reason(
      fmt::format("one cause on {}; on the first, {}", some_of(names), first.reason()));
  return group;
}

}  // namespace

void group_by_cause(v1::CheckHealthResponse& response) {
  std::map<Cause, Places> suspects;
  for (int place = 0; place < response.devices_size(); ++place) {
    for (const Cause& cause : possible_causes(response.devices(place))) {
      suspects[cause].push_back(static_cast<std::uint32_t>(place));
    }
  }
  std::vector<Places> widest_first;
  widest_first.reserve(suspects.size());
  for (auto& [cause, places] : suspects) {
    widest_first.push_back(std::move(places));
  }
  std::ranges::stable_sort(widest_first, std::greater(), &Places::size);
  std::set<std::uint32_t> grouped;
  for (Places& places : widest_first) {
    std::erase_if(places, [&](std::uint32_t place) { return grouped.contains(place); });
    if (places.size() > 1) {
      grouped.insert(places.begin(), places.end());
      *response.add_groups() = group_of(response, places);
    }
  }
}

}  // namespace benchd::server
