#pragma once

#include <vector>

#include "kernels/harness/measure/case_run.h"
#include "kernels/workloads/bem/space.h"
#include "kernels/workloads/bem/variant.h"

// Each kind of case, from its set-up to its checks and outputs.
namespace benchd::bem {

inline constexpr const char* headline = "evaluations_per_s";

// In the frame's units. Beyond it, the inverse cube of a distance nears the end of fp32's range.
inline constexpr double longest_reach = 1e9;
// Of k r. Beyond it, rounding a distance moves its phase by a thousandth of a radian.
inline double longest_phase(const Setup& setup) { return setup.is_fp64 ? 1e12 : 1e4; }

void run_boundary(harness::CaseRun& run, Engine& engine, const Space& space, const Setup& setup);
void run_potential(harness::CaseRun& run, Engine& engine, const Space& space, const Setup& setup,
                   const std::vector<Vec3>& points);

}  // namespace benchd::bem
