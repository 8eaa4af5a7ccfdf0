#pragma once

#include <ctime>
#include <filesystem>
#include <vector>

#include "common/text/toml_section.h"
#include "server/base/config.h"

namespace benchd::server {

// The [[schedule]] and [[notify]] tables of a file. Relative paths start from `base`.
std::vector<Schedule> read_schedules(const Section& top, const std::filesystem::path& base);
std::vector<Recipient> read_recipients(const Section& top, const std::filesystem::path& base);

// The last of its times that is not after `now`.
std::time_t last_due(const Schedule& schedule, std::time_t now);

}  // namespace benchd::server
