#pragma once

#include <string>

#include "benchd/v1/check.pb.h"
#include "client/output/console.h"

namespace benchd::client {

// The verdicts of `check` in each format but JSON.

// Whether it makes `check` exit with a finding.
bool fails_check(const v1::DeviceVerdict& device, bool strict);

// A line for each device; with `verbose`, its series under it.
void print_verdicts(const v1::CheckHealthResponse& response, bool verbose, Console& console);
// A row for each device; with `verbose`, for each series.
void print_verdicts_as_csv(const v1::CheckHealthResponse& response, bool verbose, Console& console);
// A test case for each device, which fails as `check` does.
void print_verdicts_as_junit(const v1::CheckHealthResponse& response, bool strict,
                             Console& console);

// Why Slurm should drain the node that was judged: a device fault, a wrong result or a confirmed
// slow-down. Empty if it should not.
std::string drain_reason(const v1::CheckHealthResponse& response);

}  // namespace benchd::client
