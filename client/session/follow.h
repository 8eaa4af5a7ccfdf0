#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/session/context.h"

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

// Of two statuses, the one to exit with: the lower, unless that is success.
ExitStatus graver(ExitStatus one, ExitStatus other);

// Says what the daemon remarked on a submission. It fails if an entry with a minimum will not run.
ExitStatus report_remarks(Context& context, const v1::SubmitJobsResponse& reply);
void report_unmet_entry(Context& context, const std::string& entry);

// Sees each result whole, as it arrives.
using ResultWitness = std::function<void(const v1::Result&)>;

// Waits for the report's jobs, prints their results and says how each ended. Ctrl-C leaves them
// running.
ExitStatus follow_jobs(Context& context, Report report, WhileRunning mode,
                       const ResultWitness& witness = {});
// The same, for the jobs that the operands name.
ExitStatus follow_named_jobs(Context& context, const Arguments& arguments, WhileRunning mode);

}  // namespace benchd::client
