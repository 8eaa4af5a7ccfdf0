#pragma once

#include "server/base/config.h"

namespace benchd::server {

// Errors name the file and the line.
Config read_config_file(const std::filesystem::path& file);

// Fills in the defaults, and refuses what the daemon could not serve safely.
void complete(Config& config);

}  // namespace benchd::server
