#pragma once

#include <string>
#include <vector>

#include "benchd/v1/service.pb.h"
#include "client/command_line/arguments.h"

// The filters of every command that reads stored results.
namespace benchd::client {

// Their flags, followed by the command's own.
std::vector<Flag> result_filter_flags(const std::vector<Flag>& more = {});
v1::ResultFilter read_result_filter(const Arguments& arguments);
// For a command that takes the workload as an argument as well as by --workload.
void take_workload_operand(const std::string& operand, v1::ResultFilter& filter);

}  // namespace benchd::client
