#include "kernels/workloads/spmv/validation.h"

#include "kernels/harness/measure/validation.h"

namespace benchd::spmv {

Vector row_bounds(const Matrix& matrix, const ReferenceProduct& reference, ScalarType type) {
  // The reference rounds too.
  const double roundoff = harness::roundoff_of(type.is_fp64) + harness::unit_roundoff<double>;
  Vector bounds(matrix.shape().rows);
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const std::size_t length = matrix.entries_before(i + 1) - matrix.entries_before(i);
    const auto roundings = static_cast<double>(type.parts() * length + 2);
    // A device may flush what is too small for the type.
    bounds[i] = roundings * (roundoff * reference.magnitude[i] + 2 * smallest_normal(type));
  }
  return bounds;
}

double product_error(const Matrix& matrix, const ReferenceProduct& reference, const Vector& y,
                     ScalarType type) {
  const Vector bounds = row_bounds(matrix, reference, type);
  harness::WorstError worst;
  for (std::size_t k = 0; k < bounds.size() * type.parts(); ++k) {
    worst.add(y[k] - reference.y[k], bounds[k / type.parts()]);
  }
  return worst.value();
}

}  // namespace benchd::spmv
