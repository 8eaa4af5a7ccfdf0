#pragma once

#include <map>
#include <string>
#include <vector>

#include "benchd/v1/workload.pb.h"
#include "client/command_line/arguments.h"

namespace benchd::client {

// A flag for each of the workload's parameters, but for those whose name `submit` has taken;
// --param reaches these.
std::vector<Flag> workload_flags(const v1::Workload& workload, const Arguments& submit);

// The values given for each parameter, through `flags` or --param. All are checked but the paths
// of files. Throws Error.
std::map<std::string, std::vector<std::string>> read_parameters(const v1::Workload& workload,
                                                                const std::vector<Flag>& flags,
                                                                const Arguments& arguments);

}  // namespace benchd::client
