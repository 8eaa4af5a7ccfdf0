#pragma once

#include <string>
#include <vector>

#include "client/output/console.h"
#include "common/text/csv.h"

namespace benchd::client {

// On a terminal, control characters are spelled out as everywhere else.
void print_csv_row(Console& console, std::vector<std::string> cells);

}  // namespace benchd::client
