#pragma once

#include "kernels/workloads/spmv/reference.h"

namespace benchd::spmv {

// For each row, the error that a sum of its terms cannot exceed, in any order.
Vector row_bounds(const Matrix& matrix, const ReferenceProduct& reference, ScalarType type);

// The largest error of a row, over its bound. Correct results never exceed 1.
double product_error(const Matrix& matrix, const ReferenceProduct& reference, const Vector& y,
                     ScalarType type);

}  // namespace benchd::spmv
