#pragma once

#include <string>

#include "benchd/v1/acceptance.pb.h"
#include "client/output/console.h"

// The outcome of `accept` in each format but JSON.
namespace benchd::client {

std::string outcome_word(v1::Outcome outcome);
// "node" for a check of the whole.
std::string subject_of(const v1::AcceptanceCheck& check);

void print_acceptance_tables(const v1::GetAcceptanceResponse& all, Console& console);
void print_acceptance_as_csv(const v1::GetAcceptanceResponse& all, Console& console);
// A test suite for each node. What was not tested is skipped.
std::string acceptance_as_junit(const v1::GetAcceptanceResponse& all);
// One file, with no script and no link.
std::string acceptance_as_html(const v1::GetAcceptanceResponse& all);

}  // namespace benchd::client
