#pragma once

#include <optional>
#include <vector>

#include "client/session/context.h"

namespace benchd::client {

// The flags of `run` that `slurm` passes on to it.
std::vector<Flag> run_flags();

// The hub, with --push. Throws Error if the flags name none, or name one without --push.
std::optional<Server> read_push_target(const Context& context, const Arguments& arguments);

}  // namespace benchd::client
