#include "kernels/harness/sensors/system_files.h"

#include <algorithm>
#include <fstream>

#include "common/text/units.h"

namespace benchd::sensors {

std::string first_line_of(const std::filesystem::path& file) {
  std::ifstream stream(file);
  std::string line;
  std::getline(stream, line);
  return line;
}

std::optional<double> number_in(const std::filesystem::path& file, double unit) {
  const auto number = parse_number(first_line_of(file));
  return number ? std::optional(*number * unit) : std::nullopt;
}

std::optional<std::uint64_t> count_in(const std::filesystem::path& file, std::string_view word) {
  std::ifstream stream(file);
  for (std::string found; stream >> found;) {
    if (std::uint64_t count = 0; found == word && stream >> count) {
      return count;
    }
  }
  return std::nullopt;
}

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder,
                                              std::string_view prefix) {
  std::vector<std::filesystem::path> entries;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().filename().native().starts_with(prefix)) {
      entries.push_back(entry.path());
    }
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace benchd::sensors
