#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "benchd/v1/acceptance.pb.h"
#include "benchd/v1/check.pb.h"
#include "benchd/v1/fleet.pb.h"
#include "storage/admin/storage.h"

// The calls of check.proto. docs/using/health.md gives the rules.
namespace benchd::server {

// What a server knows beside its results.
struct FleetView {
  v1::ListNodesResponse nodes;
  std::vector<v1::Workload> workloads;
  google::protobuf::Timestamp now;
  // By device id: what its last acceptance tests found of its power, cooling and links.
  std::multimap<std::string, v1::AcceptanceCheck> failed_checks;
};

v1::CheckHealthResponse check_fleet(const storage::Storage& storage, const FleetView& fleet,
                                    const v1::CheckHealthRequest& request);

// What comparisons take from a check of the whole fleet, so that the two agree.
struct Findings {
  // By DeviceIdentities::on_its_machine. Without their series.
  std::map<std::string, v1::DeviceVerdict> devices;
  // By the id of each series that is judged: the Run::order at which its present level began.
  std::unordered_map<std::int64_t, std::int64_t> present_levels;
};

Findings find_for_comparisons(const storage::Storage& storage, const FleetView& fleet);

v1::AcceptBaselineResponse accept_present_state(storage::Storage& storage, const FleetView& fleet,
                                                const v1::AcceptBaselineRequest& request,
                                                const std::string& caller);

}  // namespace benchd::server
