#pragma once

#include <string>
#include <vector>

#include "client/connection/server.h"

// Slurm, through the sbatch and squeue on the PATH.
namespace benchd::client {

struct BatchJob {
  std::string id;
  // Empty for the local one.
  std::string cluster;
};

// The last word is the script. Passes on sbatch's warnings, and throws Error with its refusal.
BatchJob submit_batch_job(const std::vector<std::string>& words, const Notify& notify);

// Tells of each new state, and returns the last: "COMPLETED", "TIMEOUT". Empty if Slurm has
// forgotten the job. Throws Error if Slurm gives no answer for several minutes.
std::string await_batch_job(const BatchJob& job, const Notify& notify);

}  // namespace benchd::client
