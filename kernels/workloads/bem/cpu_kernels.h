#pragma once

#include "kernels/workloads/bem/operators.h"
#include "kernels/workloads/bem/portable/layout.h"

namespace benchd::bem {

// One operator's portable kernels, in one precision and the selected instruction set. Each does
// one thread's item of work.
struct CpuKernels {
  int lane_count;
  void (*regular)(const MatrixArguments& arguments, double wavenumber, int chunk);
  void (*mirror)(const MatrixArguments& arguments, int band);
  void (*singular)(const MatrixArguments& arguments, double wavenumber, int vector);
  void (*potential)(const PotentialArguments& arguments, double wavenumber, int item);
};

CpuKernels cpu_kernels(const Operator& op, bool is_fp64);

}  // namespace benchd::bem
