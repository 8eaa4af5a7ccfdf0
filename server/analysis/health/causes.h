#pragma once

#include "benchd/v1/check.pb.h"

namespace benchd::server {

// Adds a group for the devices that got one verdict after the same change, and for those of a node
// that are missing for the same reason. The devices must be in their final order.
void group_by_cause(v1::CheckHealthResponse& response);

}  // namespace benchd::server
