#pragma once

// What the files of this folder share.

#include <string_view>
#include <vector>

#include "common/doctor/doctor.h"

namespace benchd::doctor {

// Both are empty for what is missing or unreadable. The entries are sorted.
std::string first_line(const std::filesystem::path& file);
std::vector<std::filesystem::path> entries(const std::filesystem::path& directory,
                                           std::string_view prefix = "");

void examine_gpus(const Host& host, Report& report);

}  // namespace benchd::doctor
