#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/workloads/gemm/variant.h"

namespace benchd::gemm {

// One way in which `tuned` could multiply a problem.
struct Path {
  // "vector 64x64x16, 12 tiles split 11 ways"
  std::string name;
  // Allocates and compiles what the launch needs.
  std::function<harness::Launch()> bind;
  bool uses_matrix_units = false;
};

// Times the paths, which come with the most promising first, and takes the fastest. It runs them on
// the matrices as they were allocated, with every bit set, and so leaves nothing in C that could
// pass for the product.
Routine fastest_of(harness::Device& device, const std::vector<Path>& paths);

}  // namespace benchd::gemm
