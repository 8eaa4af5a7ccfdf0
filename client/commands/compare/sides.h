#pragma once

#include <optional>
#include <string>

#include "benchd/v1/compare.pb.h"
#include "client/session/context.h"

namespace benchd::client {

// Fills in the request's `before` and `after` from what the user typed for either or both.
// Throws Error on what is neither a job, a tag nor a time.
void read_sides(const std::optional<std::string>& before, const std::optional<std::string>& after,
                v1::CompareRequest& request);

// Whether the two name files of results, or folders of them.
bool are_files(const std::string& before, const std::string& after);
// Gives the context a daemon of its own with just those results, and the request their two sides.
void load_sides(const std::string& before, const std::string& after, Context& context,
                v1::CompareRequest& request);

}  // namespace benchd::client
