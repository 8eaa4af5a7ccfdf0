#pragma once

#include <string>
#include <vector>

#include "benchd/v1/result.pb.h"

namespace benchd::test {

struct Deviation {
  std::string quantity;
  double error;
  double tolerance;
};

// How far a result's outputs are from Bempp-cl's. The case must be the generated sphere at level 5
// with a wavenumber of 1, or at level 2 with 2.5.
std::vector<Deviation> deviations_from_bempp(const v1::Result& result);

}  // namespace benchd::test
