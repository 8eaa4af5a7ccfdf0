#pragma once

#include <functional>

#include "benchd/v1/worker.pb.h"
#include "kernels/harness/measure/case_run.h"

namespace benchd::harness {

struct Verbs {
  using Serve = std::function<void(const EventSink&)>;

  Serve describe;
  Serve plan;
  Serve run;
  // Optional.
  Serve counters;
};

// Serves the verb on the command line, and returns the exit status.
int serve_verb(int argc, char** argv, const Verbs& verbs);

// From standard input.
v1::WorkerRequest read_request();

// An Error's kind gives the cause: invalid_input is the input, over_limit a lack of memory,
// internal and not_found the device, and any other the host.
void record_failure(const std::exception& error, v1::Result& result);
v1::Regime regime_of(const Parameters& params);

}  // namespace benchd::harness
