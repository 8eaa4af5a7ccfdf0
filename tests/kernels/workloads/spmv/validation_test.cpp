#include "kernels/workloads/spmv/validation.h"

#include <gmock/gmock.h>

#include <cmath>

#include "kernels/workloads/spmv/generators.h"
#include "kernels/workloads/spmv/packed.h"
#include "tests/kernels/workloads/spmv/helpers.h"

namespace benchd::spmv {
namespace {

TEST(ProductCheck, PassesRoundingAndCatchesOneWrongColumnOrAnUnwrittenRow) {
  const auto matrix = make_banded(10, 6, 32);
  Vector x = standard_vector(matrix->shape());
  const ReferenceProduct reference = reference_product(*matrix, x);
  Vector y = widen(narrow(reference.y, real_fp32, reference.y.size()), real_fp32);
  EXPECT_LT(product_error(*matrix, reference, y, real_fp32), 1);
  y[7] = std::nan("");
  EXPECT_FALSE(product_error(*matrix, reference, y, real_fp32) <= 1);
  x[100] = x[101];
  EXPECT_GT(product_error(*matrix, reference, reference_product(*matrix, x).y, real_fp32), 10);
}

}  // namespace
}  // namespace benchd::spmv
