#pragma once

#include <optional>
#include <vector>

#include "client/session/command.h"

// From a command line to a SubmitJobsRequest.
namespace benchd::client {

// The flags that say what to run, for a Command that learns more from the daemon.
std::vector<Flag> submission_flags();

std::string new_request_id();
// Turns the path in each file parameter into the hash that uploading the file gave.
void upload_inputs(const std::vector<v1::JobSpec*>& specs, Context& context);

struct Submission {
  // With a request id, and with its input files uploaded.
  v1::SubmitJobsRequest request;
  // Read with all that the workload or suite added to the command's flags.
  Arguments arguments;
  std::optional<Baseline> relative_to;
};

// Gives nothing after printing the command's help, if that was asked for. The context's catalogue
// becomes that of the nodes that are named.
std::optional<Submission> read_submission(Context& context, const Command& command,
                                          const Arguments& first_reading);

}  // namespace benchd::client
