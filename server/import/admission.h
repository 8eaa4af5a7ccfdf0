#pragma once

#include <string>

#include "benchd/v1/result.pb.h"

// Nothing in an import is taken on trust.
namespace benchd::server {

// Makes a result of what another program measured. Only its measurements and descriptions are
// kept; its ids and keys are derived from those, apart from all of benchd's own.
v1::Result adopt_foreign_result(const v1::Result& given, const std::string& imported_by);

// Throws Error, naming the field, unless the result is one that could be stored and shown.
void check_imported_result(const v1::Result& result);

}  // namespace benchd::server
