#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/context.h"

// What submit, watch and wait share: following jobs to their end.
namespace benchd::client {

enum class WhileRunning : std::uint8_t {
  stay_quiet,
  show_progress,
  print_events,  // as JSON Lines, in place of the report
};

Flag relative_to_flag();
// Throws Error if --relative-to names nothing that the workload has.
std::optional<Baseline> read_relative_to(const Arguments& arguments, const v1::Workload& workload);

// Each job once, however many of the ids name it.
std::vector<v1::Job> get_jobs(Client& client, const std::vector<std::string>& ids);

// Sees each result whole, as it arrives.
using ResultWitness = std::function<void(const v1::Result&)>;

// Waits for the report's jobs, prints their results and says how each ended. Ctrl-C leaves them
// running.
ExitStatus follow_jobs(Context& context, Report report, WhileRunning mode,
                       const ResultWitness& witness = {});
// The same, for the jobs that the operands name.
ExitStatus follow_named_jobs(Context& context, const Arguments& arguments, WhileRunning mode);

}  // namespace benchd::client
