#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <string>
#include <vector>

#include "benchd/v1/check.pb.h"
#include "benchd/v1/fleet.pb.h"
#include "storage/storage.h"

// The calls of check.proto. docs/health.md gives the rules.
namespace benchd::server {

// What a server knows beside its results.
struct FleetView {
  v1::ListNodesResponse nodes;
  std::vector<v1::Workload> workloads;
  google::protobuf::Timestamp now;
};

v1::CheckHealthResponse check_fleet(const storage::Storage& storage, const FleetView& fleet,
                                    const v1::CheckHealthRequest& request);

v1::AcceptBaselineResponse accept_present_state(storage::Storage& storage, const FleetView& fleet,
                                                const v1::AcceptBaselineRequest& request,
                                                const std::string& caller);

}  // namespace benchd::server
