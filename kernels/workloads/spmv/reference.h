#pragma once

#include "kernels/workloads/spmv/matrix.h"

// Plain fp64 arithmetic on the matrix as it was given.
namespace benchd::spmv {

// x[j] = 1 + (j mod 7) / 8. All ones would hide a wrong column.
Vector standard_vector(const Shape& shape);

struct ReferenceProduct {
  Vector y;
  // For each row, the sum of |a| |x|, where |z| is |re| + |im|.
  Vector magnitude;
};

ReferenceProduct reference_product(const Matrix& matrix, const Vector& x);

double smallest_normal(ScalarType type);
// Neither overflows nor underflows on the way.
double norm2(const Vector& values);
// The square root of the product of the largest row and column sums, which bounds the 2-norm.
double norm_bound(const Matrix& matrix);
// Jacobi's preconditioner. It is 1 where the diagonal is zero, or too small to invert in the type.
Vector inverse_diagonal(const Matrix& matrix, ScalarType type);

}  // namespace benchd::spmv
