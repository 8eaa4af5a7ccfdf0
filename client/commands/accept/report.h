#pragma once

#include <string>

#include "benchd/v1/acceptance.pb.h"
#include "client/output/console.h"
#include "common/wording/acceptance_report.h"

// The outcome of `accept` in each format but JSON and HTML.
namespace benchd::client {

void print_acceptance_tables(const v1::GetAcceptanceResponse& all, Console& console);
void print_acceptance_as_csv(const v1::GetAcceptanceResponse& all, Console& console);
// A test suite for each node. What was not tested is skipped.
std::string acceptance_as_junit(const v1::GetAcceptanceResponse& all);

}  // namespace benchd::client
