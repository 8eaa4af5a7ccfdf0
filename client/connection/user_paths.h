#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace benchd::client {

// ${XDG_STATE_HOME:-~/.local/state}/benchd/HOSTNAME, created if need be. Hosts often share a home.
std::filesystem::path user_state_directory();

// ${XDG_CONFIG_HOME:-~/.config}/benchd, which may not exist. Empty for a user without a home.
std::filesystem::path user_config_directory();

// What tells a daemon of this user's where workloads are defined: in $BENCHD_WORKLOAD_DIRS, or else
// in the user's workloads.d and then the system's.
std::vector<std::string> user_workload_flags();

// Where this login would have the daemon of that state directory listen. Its directory is local
// and private, and is created if need be.
std::filesystem::path user_socket_path(const std::filesystem::path& state_directory);

// Whether it is a real directory of ours that nobody else may enter.
bool is_private_directory(const std::filesystem::path& directory);

}  // namespace benchd::client
