#include "kernels/harness/base/matrix_formats.h"

#include <cmath>
#include <cstring>

#include "common/error.h"

namespace benchd {

MatrixFormat matrix_format(std::string_view name) {
  for (const MatrixFormatInfo& info : matrix_formats) {
    if (name == info.name) {
      return info.format;
    }
  }
  fail(ErrorKind::internal, "no matrix unit multiplies {}", name);
}

double store_element(MatrixFormat format, double value, std::byte* element) {
  if (format == MatrixFormat::int8) {
    *element = static_cast<std::byte>(static_cast<std::int8_t>(value));
    return std::trunc(value);
  }
  const MatrixFormatInfo& info = info_of(format);
  const int bias = (1 << (info.exponent_bits - 1)) - 1;
  std::uint64_t bits = 0;
  double stored = 0;
  if (std::abs(value) >= std::ldexp(1.0, 1 - bias)) {
    const int exponent = std::ilogb(value);
    const double significand = std::trunc(std::scalbn(value, info.fraction_bits - exponent));
    stored = std::scalbn(significand, exponent - info.fraction_bits);
    const int upper = (value < 0 ? 1 << info.exponent_bits : 0) + exponent + bias;
    // The significand's leading 1 carries into the exponent.
    bits = (static_cast<std::uint64_t>(upper - 1) << info.fraction_bits) +
           static_cast<std::uint64_t>(std::abs(significand));
    bits <<= 8 * info.bytes - 1 - info.exponent_bits - info.fraction_bits;
  }
  std::memcpy(element, &bits, info.bytes);
  return stored;
}

}  // namespace benchd
