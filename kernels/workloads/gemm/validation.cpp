#include "kernels/workloads/gemm/validation.h"

#include <cmath>

#include "kernels/harness/measure/validation.h"

namespace benchd::gemm {

double tolerance(const Problem& problem) {
  // Sums of int8 are exact, and only the reference rounds.
  const bool is_fine = problem.is_fp64() || problem.precision == Precision::int8;
  // Rounding errors add up like a random walk: a plain running sum is off by about 0.3 sqrt(k) u.
  const double sum_error =
      std::sqrt(static_cast<double>(problem.shape.k)) * harness::roundoff_of(is_fine);
  // The narrow formats round once more, whatever k is: tf32 its inputs, the others their output.
  double format_error = 0;
  if (problem.precision == Precision::tf32 || problem.precision == Precision::fp16) {
    format_error = 0x1p-11;
  } else if (problem.c_precision() == Precision::bf16) {
    format_error = 0x1p-8;
  }
  return 4 * (sum_error + format_error);
}

}  // namespace benchd::gemm
