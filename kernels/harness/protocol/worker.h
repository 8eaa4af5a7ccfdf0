#pragma once

#include "kernels/harness/protocol/backend.h"
#include "kernels/harness/protocol/workload.h"

namespace benchd::harness {

// The whole of a worker's main(): serves the verb on its command line as
// proto/benchd/v1/worker.proto says, and returns the exit status.
int run_worker(int argc, char** argv, const Backend& backend, const Workloads& workloads);

}  // namespace benchd::harness
