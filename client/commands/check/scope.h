#pragma once

#include <vector>

#include "benchd/v1/check.pb.h"
#include "client/command_line/arguments.h"

// The flags that `check` and `baseline` share.
namespace benchd::client {

// These flags, then `more`.
std::vector<Flag> scope_flags_and(const std::vector<Flag>& more);
v1::CheckScope read_scope(const Arguments& arguments);

}  // namespace benchd::client
