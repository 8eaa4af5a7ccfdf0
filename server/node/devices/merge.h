#pragma once

#include <string>
#include <vector>

#include "server/node/devices/catalog.h"

namespace benchd::server {

// Where workers disagree, the earlier one wins. The devices point into `workers`.
std::vector<NodeDevice> merge_devices(const v1::Node& node, const std::vector<Worker>& workers);
std::vector<v1::Workload> merge_workloads(const std::vector<Worker>& workers);

// For a worker without devices.
std::string unavailable_reason(const Worker& worker);

}  // namespace benchd::server
