#pragma once

#include "kernels/harness/backend.h"
#include "kernels/harness/workload.h"

namespace benchd::harness {

// The workload as this back end offers it.
v1::Workload describe_on(const Backend& backend, const Workload& workload);

// Answers `plan`. Throws invalid_input if the request or one of its files is wrong.
void plan_cases(const Backend& backend, Workload& workload, const v1::WorkerRequest& request,
                const InputFiles& inputs, const EventSink& emit);

}  // namespace benchd::harness
