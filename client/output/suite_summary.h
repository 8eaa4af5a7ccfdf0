#pragma once

#include <vector>

#include "client/output/printer.h"

namespace benchd::client {

bool is_under_minimum(const v1::Result& result);

// Whether every job belongs to the same suite.
bool is_suite_run(const std::vector<v1::Job>& jobs);

// A row for each case and a column for each device, then whatever needs attention.
void print_suite_summary(const Report& report, const Catalogue& catalogue, Console& console);

}  // namespace benchd::client
