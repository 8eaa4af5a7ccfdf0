#pragma once

#include <string_view>

#include "benchd/v1/worker.pb.h"
#include "kernels/harness/parameters.h"

// For a back end whose driver starts its own threads on a CPU. Their number is a parameter so that
// a smaller cpuset starts a new series.
namespace benchd::harness {

v1::Parameter cpus_parameter();

// Throws unsupported, naming the driver, if another number was asked for.
void resolve_cpus(const v1::WorkerDevice& device, std::string_view driver, Parameters& params);

}  // namespace benchd::harness
