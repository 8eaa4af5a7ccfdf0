#pragma once

#include <stop_token>
#include <vector>

#include "server/config.h"
#include "server/devices/catalog.h"
#include "server/workers/spawn.h"

namespace benchd::server {

// Asks every worker in the configured directories to describe itself, all at once. One that fails
// is still returned, with the reason.
std::vector<Worker> probe_workers(const Config& config, const WorkerHost& host,
                                  const std::stop_token& stop);

}  // namespace benchd::server
