#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tests/e2e/support/daemon.h"

namespace benchd::stress {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start);
void report(const std::string& what, double figure, const std::string& unit = "");

// From the environment, for a shorter or a longer run.
int setting(const char* variable, int otherwise);

e2e::DaemonOptions fake_workers();

// From the fake worker's journal in that folder: by label, the process of each start.
std::map<std::string, std::vector<pid_t>> starts_in(const std::filesystem::path& folder);

// What PRAGMA integrity_check says of a copy, so that recovery is still left to the daemon.
std::string integrity_of(const std::filesystem::path& state_directory);

// Whether this process has a mount namespace of its own. The first call makes it, and must come
// before any thread.
bool may_mount();

}  // namespace benchd::stress
