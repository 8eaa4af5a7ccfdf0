#pragma once

#include "kernels/harness/measure/circumstances.h"
#include "kernels/workers/command/invocation.h"

namespace benchd::command {

// Runs the command again and again, by the harness's stopping rule, and checks every run. Throws
// if one cannot be run or read.
v1::Result measure_command(const Task& task, const harness::Parameters& params,
                           const harness::Circumstances& circumstances,
                           const harness::EventSink& emit);

}  // namespace benchd::command
