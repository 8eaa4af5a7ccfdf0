#pragma once

#include "client/output/printer.h"

namespace benchd::client {

// For each workload: what its results share, a row for each, and what went wrong.
void print_summary(const Report& report, const Catalogue& catalogue, Console& console);

}  // namespace benchd::client
