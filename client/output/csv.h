#pragma once

#include <string>
#include <vector>

#include "client/output/console.h"

namespace benchd::client {

// One RFC 4180 field. Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_field(const std::string& text);

// On a terminal, control characters are spelled out as everywhere else.
void print_csv_row(Console& console, const std::vector<std::string>& cells);

}  // namespace benchd::client
