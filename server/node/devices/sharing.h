#pragma once

#include <vector>

#include "server/node/devices/catalog.h"

namespace benchd::server {

// Gives each worker that lists the device "*" the devices of its back end's first worker. Such a
// worker cannot redefine another's workload: that offer is dropped, with a complaint.
void share_devices(std::vector<Worker>& workers);

}  // namespace benchd::server
