#pragma once

#include <functional>

#include "server/base/config.h"

namespace benchd::server {

// Serves until SIGTERM or SIGINT, or until it has been idle for as long as the config allows.
// It asks for the settings again at each SIGHUP. Call it before any other thread exists.
void run_daemon(const std::function<Config()>& read_settings);

}  // namespace benchd::server
