#pragma once

#include <vector>

#include "kernels/workloads/nbody/variant.h"

// Holds a variant to the reference. The size of the energy drift is no test: one close encounter
// moves the energy by a percent in a correct program.
namespace benchd::nbody {

struct Finding {
  const char* name;
  double error;
  double tolerance;
};

// What a run showed of itself.
struct Evidence {
  State first;
  // After the last step, with its potentials, and after one more.
  State last;
  std::vector<double> potentials;
  State next;
};

std::vector<Finding> validate(const Setup& setup, const Bodies& initial, const Evidence& evidence);

// How far the step from evidence.last to evidence.next can move if its pulls are added in another
// order, for packed_outputs().
harness::Tolerances reordering_tolerances(const Setup& setup, const Evidence& evidence);

// Whether the reference, too, takes these bodies out of the range of the precision in so many
// steps. It follows a large problem for only as long as a second allows, and then lets it coast.
bool diverges(const Setup& setup, Bodies bodies, std::uint64_t steps);

}  // namespace benchd::nbody
