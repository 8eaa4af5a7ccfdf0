#include "kernels/spmv/validation.h"

#include "kernels/harness/validation.h"

namespace benchd::spmv {

double product_error(const Matrix& matrix, const ReferenceProduct& reference, const Vector& y,
                     ScalarType type) {
  const std::size_t parts = type.parts();
  // The reference rounds too.
  const double roundoff = harness::roundoff_of(type.is_fp64) + harness::unit_roundoff<double>;
  harness::WorstError worst;
  for (std::size_t i = 0; i < matrix.shape().rows; ++i) {
    const std::size_t length = matrix.entries_before(i + 1) - matrix.entries_before(i);
    const auto roundings = static_cast<double>(parts * length + 2);
    // A device may flush what is too small for the type.
    const double bound =
        roundings * (roundoff * reference.magnitude[i] + 2 * smallest_normal(type));
    for (std::size_t k = i * parts; k < (i + 1) * parts; ++k) {
      worst.add(y[k] - reference.y[k], bound);
    }
  }
  return worst.value();
}

}  // namespace benchd::spmv
