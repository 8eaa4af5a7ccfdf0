#pragma once

#include <optional>
#include <string>

#include "benchd/v1/compare.pb.h"

namespace benchd::client {

// Fills in the request's `before` and `after` from what the user typed for either or both.
// Throws Error on what is neither a job, a tag nor a time.
void read_sides(const std::optional<std::string>& before, const std::optional<std::string>& after,
                v1::CompareRequest& request);

}  // namespace benchd::client
