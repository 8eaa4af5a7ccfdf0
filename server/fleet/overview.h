#pragma once

#include "benchd/v1/fleet.pb.h"

// What a hub makes of its nodes taken together.
namespace benchd::server {

// About certificates that run out, wrong clocks and shared names.
void add_warnings(v1::ListNodesResponse& listed, const google::protobuf::Timestamp& now);

// Adds one node's workloads. A variant counts as available if it is on any node.
void merge_node_workloads(v1::ListWorkloadsResponse& merged, const v1::ListWorkloadsResponse& more);

}  // namespace benchd::server
