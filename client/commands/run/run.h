#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "client/session/command.h"
#include "client/session/context.h"

namespace benchd::client {

// The file that stands in place of a workload's name. Empty if there is none, or it is a suite's.
std::filesystem::path named_definition(const Arguments& arguments);
// The same command line, with the name of the workload in place of any such file.
Arguments naming_workload(Context& context, const Command& command, const Arguments& arguments,
                          const std::filesystem::path& definition);

// The flags of `run` that `slurm` passes on to it.
std::vector<Flag> run_flags();

// The hub, with --push. Throws Error if the flags name none, or name one without --push.
std::optional<Server> read_push_target(const Context& context, const Arguments& arguments);

}  // namespace benchd::client
