#pragma once

#include "kernels/workloads/bem/operators.h"
#include "kernels/workloads/bem/portable/layout.h"

// Launchers for the GPU's kernels, on the default stream. Both add to an output of zeros.
namespace benchd::bem {

void launch_matrix(const Operator& op, bool is_fp64, const MatrixArguments& arguments,
                   double wavenumber);
void launch_potential(const Operator& op, bool is_fp64, const PotentialArguments& arguments,
                      double wavenumber);

}  // namespace benchd::bem
