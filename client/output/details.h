#pragma once

#include "client/output/printer.h"

namespace benchd::client {

// Everything that is known of the jobs and of each result, and then the log.
void print_details(const Report& report, const std::string& log, const Catalogue& catalogue,
                   Console& console);

// The sensors of the results that were run for them, with `--energy` or `--duration`.
void print_telemetry(const Report& report, Console& console);

// "n=1024,2048 precision=fp64": the parameters as they were submitted.
std::string submitted_parameters(const v1::Job& job, const v1::Workload& workload);

void print_specification(const v1::Device& device, Console& console);

}  // namespace benchd::client
