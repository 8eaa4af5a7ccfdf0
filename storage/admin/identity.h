#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "storage/files/state_directory.h"

namespace benchd::storage {

// Tells a copy of a state directory from the original. The database, certificate and files of a
// copy go into a folder of their own, so that the daemon begins as a new node. Returns why it is a
// copy, or nothing.
std::string set_aside_if_copied(const StateDirectory& directory);

// The folders into which that has put something.
std::vector<std::filesystem::path> states_set_aside(const std::filesystem::path& directory);

// The next daemon takes the directory for the original, wherever it then is.
void forget_whereabouts(const std::filesystem::path& directory);

}  // namespace benchd::storage
