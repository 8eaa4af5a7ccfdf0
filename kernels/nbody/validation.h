#pragma once

#include <vector>

#include "kernels/nbody/variant.h"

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

}  // namespace benchd::nbody
