#include "common/text/csv.h"

#include "common/text/units.h"

namespace benchd {
namespace {

bool reads_as_formula(const std::string& text) {
  constexpr std::string_view triggers = "=+-@\t\r\n";
  const std::size_t first = text.find_first_not_of(' ');
  return first != std::string::npos && triggers.find(text[first]) != std::string_view::npos &&
         !parse_number(text);
}

}  // namespace

std::string csv_field(const std::string& text) {
  std::string defused = reads_as_formula(text) ? '\'' + text : text;
  // Spreadsheets in many countries split at semicolons or tabs too.
  if (defused.find_first_of(",\"\r\n;\t") == std::string::npos) {
    return defused;
  }
  std::string quoted = "\"";
  for (const char letter : defused) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

std::string csv_row(const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) {
    row += &cell == cells.data() ? "" : ",";
    row += csv_field(cell);
  }
  return row + "\r\n";
}

}  // namespace benchd
