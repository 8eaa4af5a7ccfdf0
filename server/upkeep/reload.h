#pragma once

#include <string>
#include <vector>

#include "server/config.h"

namespace benchd::server {

// Gives `running` those of the new settings that can change while the daemon runs, and returns the
// keys of the file's other changes. For the loop's thread, which alone reads what this writes.
std::vector<std::string> adopt_settings(Config& running, const Config& wanted);

}  // namespace benchd::server
