#pragma once

#include <span>
#include <string>

#include "benchd/v1/job.pb.h"
#include "benchd/v1/workload.pb.h"

namespace benchd {

bool is_built_in_suite(const std::string& name);

// Reads a built-in suite or a TOML file, and holds it to the workloads. A file parameter's value is
// a path, yet to be uploaded. Throws Error with the file and the line.
v1::Suite read_suite(const std::string& name_or_path, std::span<const v1::Workload> workloads);
// The same for a node that may lack some of what it names. An entry whose workload is unknown has
// only that and its name.
v1::Suite read_suite_leniently(const std::string& name_or_path,
                               std::span<const v1::Workload> workloads);

// The name that results have of the suite in this .toml file. Any other text is a name already.
std::string suite_name(const std::string& name_or_path);

}  // namespace benchd
