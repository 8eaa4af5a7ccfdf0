#pragma once

#include <string>
#include <vector>

namespace benchd {

// One RFC 4180 field. Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_field(const std::string& text);

// Such fields, with the end of the line.
std::string csv_row(const std::vector<std::string>& cells);

}  // namespace benchd
