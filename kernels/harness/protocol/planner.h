#pragma once

#include "kernels/harness/protocol/backend.h"
#include "kernels/harness/protocol/workload.h"

namespace benchd::harness {

// The workload as this back end offers it.
v1::Workload describe_on(const Backend& backend, const Workload& workload);

// Answers `plan`. Throws invalid_input if the request or one of its files is wrong.
void plan_cases(const Backend& backend, Workload& workload, const v1::WorkerRequest& request,
                const InputFiles& inputs, const EventSink& emit);

// The steps of that, for a worker whose workloads the harness does not time.
std::vector<v1::Parameter> watching_parameters();
Parameters canonical_parameters(const v1::Workload& description, const v1::Case& requested);
std::vector<Parameters> sweep_defaults(const v1::Workload& description, const Parameters& given);
v1::WorkerEvent planned_event(int request_index, const Case& planned, MemoryNeed memory);
v1::WorkerEvent unsupported_event(int request_index, const std::string& reason, bool from_default);

}  // namespace benchd::harness
