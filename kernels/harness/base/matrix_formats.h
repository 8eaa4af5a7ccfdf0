#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

// CUDA's sources include this, so it keeps to C++17.
namespace benchd {

// What matrix units multiply. tf32 is stored as fp32, fp8 is E4M3, and int8 is signed.
enum class MatrixFormat : std::uint8_t { fp64, tf32, fp16, bf16, fp8, int8 };

struct MatrixFormatInfo {
  MatrixFormat format;
  // As a precision.
  const char* name;
  std::size_t bytes;
  // Both 0 for integers.
  int exponent_bits;
  int fraction_bits;
};

inline constexpr std::array<MatrixFormatInfo, 6> matrix_formats{
    {{MatrixFormat::fp64, "fp64", 8, 11, 52},
     {MatrixFormat::tf32, "tf32", 4, 8, 10},
     {MatrixFormat::fp16, "fp16", 2, 5, 10},
     {MatrixFormat::bf16, "bf16", 2, 8, 7},
     {MatrixFormat::fp8, "fp8", 1, 4, 3},
     {MatrixFormat::int8, "int8", 1, 0, 0}}};

constexpr const MatrixFormatInfo& info_of(MatrixFormat format) {
  return matrix_formats[static_cast<std::size_t>(format)];
}

// Throws if there is none of that name.
MatrixFormat matrix_format(std::string_view name);

// The type in which products are summed.
template <MatrixFormat format>
using MatrixSum =
    std::conditional_t<format == MatrixFormat::fp64, double,
                       std::conditional_t<format == MatrixFormat::int8, std::int32_t, float>>;

// Stores one element, rounded toward zero, and gives the value that was stored. The value must be
// within the format's range; one below its normal numbers becomes 0.
double store_element(MatrixFormat format, double value, std::byte* element);

// Calls `use` with the format as a std::integral_constant.
template <typename Use>
void with_matrix_format(MatrixFormat format, Use use) {
  using F = MatrixFormat;
  switch (format) {
    case F::fp64:
      return use(std::integral_constant<F, F::fp64>{});
    case F::tf32:
      return use(std::integral_constant<F, F::tf32>{});
    case F::fp16:
      return use(std::integral_constant<F, F::fp16>{});
    case F::bf16:
      return use(std::integral_constant<F, F::bf16>{});
    case F::fp8:
      return use(std::integral_constant<F, F::fp8>{});
    case F::int8:
      return use(std::integral_constant<F, F::int8>{});
  }
}

}  // namespace benchd
