#pragma once

#include "server/config.h"

namespace benchd::server {

// Serves until SIGTERM or SIGINT, or until it has been idle for as long as the config allows.
// Call it before any other thread exists.
void run_daemon(const Config& config);

}  // namespace benchd::server
