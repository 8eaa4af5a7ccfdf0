#pragma once

#include <string>

#include "benchd/v1/check.pb.h"

namespace benchd::client {

// Why Slurm should drain the node that was judged: a device fault, a wrong result or a confirmed
// slow-down. Empty if it should not.
std::string drain_reason(const v1::CheckHealthResponse& response);

}  // namespace benchd::client
