#include "client/output/csv.h"

#include "client/output/text.h"
#include "common/units.h"

namespace benchd::client {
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

void print_csv_row(Console& console, const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) {
    row += &cell == cells.data() ? "" : ",";
    row += csv_field(console.is_terminal() ? printable(cell) : cell);
  }
  console.raw() << row << "\r\n";
}

}  // namespace benchd::client
