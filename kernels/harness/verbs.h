#pragma once

#include <functional>

#include "benchd/v1/worker.pb.h"
#include "kernels/harness/case_run.h"

namespace benchd::harness {

struct Verbs {
  using Serve = std::function<void(const EventSink&)>;

  Serve describe;
  Serve plan;
  Serve run;
};

// Serves the verb on the command line, and returns the exit status.
int serve_verb(int argc, char** argv, const Verbs& verbs);

// From standard input.
v1::WorkerRequest read_request();

}  // namespace benchd::harness
