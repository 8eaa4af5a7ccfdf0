#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Small files of sysfs and proc, any of which may be missing or unreadable.
namespace benchd::sensors {

std::string first_line_of(const std::filesystem::path& file);
// Multiplied by `unit`.
std::optional<double> number_in(const std::filesystem::path& file, double unit = 1);
// In a file of lines such as "ce: 3", the number after that word.
std::optional<std::uint64_t> count_in(const std::filesystem::path& file, std::string_view word);
// Sorted.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder,
                                              std::string_view prefix);

}  // namespace benchd::sensors
