#pragma once

#include <string>
#include <vector>

#include "storage/results/result_store.h"

namespace benchd::server {

// A caller's filter as the stores want it: with a whole job id and canonical parameter names.
v1::ResultFilter resolve_filter(const storage::ResultStore& results, v1::ResultFilter filter);

// The storage::Spellings of a caller's parameter values.
std::vector<std::string> possible_spellings(const std::string& text);

}  // namespace benchd::server
