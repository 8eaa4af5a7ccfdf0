#pragma once

#include <string>

#include "benchd/v1/job.pb.h"
#include "client/catalogue.h"

namespace benchd::client {

// Reads "quick", "standard" or a TOML file, and holds it to the catalogue. A file parameter's
// value is a path, yet to be uploaded. Throws Error with the file and the line.
v1::Suite read_suite(const std::string& name_or_path, const Catalogue& catalogue);

// The name that results have of the suite in this .toml file. Any other text is a name already.
std::string suite_name(const std::string& name_or_path);

}  // namespace benchd::client
