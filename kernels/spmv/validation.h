#pragma once

#include "kernels/spmv/reference.h"

namespace benchd::spmv {

// The largest error of a row, over the bound that holds for a sum of its terms in any order.
// Correct results never exceed 1.
double product_error(const Matrix& matrix, const ReferenceProduct& reference, const Vector& y,
                     ScalarType type);

}  // namespace benchd::spmv
