#pragma once

#include <vector>

#include "kernels/bem/engine.h"
#include "kernels/bem/space.h"
#include "kernels/harness/case_run.h"

// Each kind of case, from its set-up to its checks and outputs.
namespace benchd::bem {

inline constexpr const char* headline = "evaluations_per_s";

void run_boundary(harness::CaseRun& run, Engine& engine, const Space& space, const Setup& setup);
void run_potential(harness::CaseRun& run, Engine& engine, const Space& space, const Setup& setup,
                   const std::vector<Vec3>& points);

}  // namespace benchd::bem
