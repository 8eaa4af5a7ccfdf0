#include "kernels/workloads/burn/reference.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

namespace benchd::burn {
namespace {

// Integers wrap, and so are always exact. The sums of fp8 keep only some 14 bits.
constexpr std::array<UnitInfo, unit_count> unit_infos{{{"int32", "int32", 4, 31, 64},
                                                       {"fp16", "fp16", 2, 11, 11, 1},
                                                       {"bf16", "bf16", 2, 8, 8, 1},
                                                       {"fp32", "fp32", 4, 24, 24},
                                                       {"fp64", "fp64", 8, 53, 53},
                                                       {"special", "fp32", 4, 0, 0, 1},
                                                       {"matrix-fp64", "fp64", 8, 53, 53},
                                                       {"matrix-tf32", "tf32", 4, 11, 24},
                                                       {"matrix-fp16", "fp16", 2, 11, 24},
                                                       {"matrix-bf16", "bf16", 2, 8, 24},
                                                       {"matrix-fp8", "fp8", 1, 4, 13},
                                                       {"matrix-int8", "int8", 1, 7, 64}}};

bool is_integer(const UnitInfo& unit) { return unit.sum_bits == 64; }

template <typename Number>
void store_as(double value, std::byte* element) {
  const auto number = static_cast<Number>(value);
  std::memcpy(element, &number, sizeof(number));
}

std::vector<std::byte> encode(const UnitInfo& unit, const std::vector<double>& values) {
  const std::string_view precision = unit.precision;
  const bool is_plain = precision == "int32" || precision == "fp32" || precision == "fp64";
  const MatrixFormat format = is_plain ? MatrixFormat::fp64 : matrix_format(precision);
  std::vector<std::byte> bytes(operand_bytes);
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::byte* element = &bytes[i * unit.element_bytes];
    if (!is_plain) {
      store_element(format, values[i], element);
    } else if (is_integer(unit)) {
      store_as<std::int32_t>(values[i], element);
    } else if (unit.element_bytes == sizeof(float)) {
      store_as<float>(values[i], element);
    } else {
      store_as<double>(values[i], element);
    }
  }
  return bytes;
}

// As the unit gives it: an int32, an fp64, or else an fp32.
std::uint64_t bits_of_sum(const UnitInfo& unit, std::uint64_t sum) {
  if (is_integer(unit)) {
    return static_cast<std::uint32_t>(sum);
  }
  const auto real = static_cast<double>(static_cast<std::int64_t>(sum));
  return unit.element_bytes == sizeof(double)
             ? std::bit_cast<std::uint64_t>(real)
             : std::bit_cast<std::uint32_t>(static_cast<float>(real));
}

// In whole numbers that wrap, so that it shares no arithmetic with the units for reals.
std::uint64_t fingerprint_of(const UnitInfo& unit, const std::vector<double>& values) {
  std::vector<std::uint64_t> whole(values.size());
  std::ranges::transform(values, whole.begin(),
                         [](double value) { return static_cast<std::int64_t>(value); });
  const std::size_t depth = row_bytes / unit.element_bytes;
  std::uint64_t fingerprint = 0;
  for (std::size_t i = 0; i < a_rows; ++i) {
    const std::uint64_t* a = &whole[i * depth];
    for (std::size_t j = a_rows; j < a_rows + b_rows; ++j) {
      const std::uint64_t sum =
          std::inner_product(a, a + depth, &whole[j * depth], std::uint64_t{0});
      const std::uint64_t bits = bits_of_sum(unit, unit.passes * sum);
      for (const std::uint64_t word : {bits & 0xffff'ffffU, bits >> 32U}) {
        fingerprint += word * word;
      }
    }
  }
  return fingerprint;
}

}  // namespace

double UnitInfo::operations() const {
  const std::size_t depth = row_bytes / element_bytes;
  return static_cast<double>(2 * a_rows * b_rows * depth * passes);
}

const UnitInfo& describe_unit(Unit unit) { return unit_infos.at(static_cast<std::size_t>(unit)); }

Operands exact_operands(Unit unit, harness::Random& random) {
  const UnitInfo& info = describe_unit(unit);
  if (info.sum_bits == 0) {
    return random_operands(unit, random);
  }
  const std::size_t terms = info.passes * row_bytes / info.element_bytes;
  double largest = std::ldexp(1.0, info.operand_bits) - 1;
  if (!is_integer(info)) {
    const double product = (std::ldexp(1.0, info.sum_bits) - 1) / static_cast<double>(terms);
    largest = std::min(largest, std::floor(std::sqrt(product)));
  }
  std::vector<double> values(operand_bytes / info.element_bytes);
  std::ranges::generate(values, [&] {
    return static_cast<double>(random.below(static_cast<std::size_t>(2 * largest + 1))) - largest;
  });
  return {encode(info, values), fingerprint_of(info, values)};
}

Operands random_operands(Unit unit, harness::Random& random) {
  const UnitInfo& info = describe_unit(unit);
  const double scale = is_integer(info) ? std::ldexp(1.0, info.operand_bits) : 2;
  std::vector<double> values(operand_bytes / info.element_bytes);
  std::ranges::generate(values, [&] { return scale * random.symmetric(); });
  return {.bytes = encode(info, values)};
}

std::vector<std::byte> with_b_side_by_side(std::span<const std::byte> operands,
                                           std::size_t group_bytes) {
  std::vector<std::byte> bytes(operands.begin(), operands.end());
  for (std::size_t row = 0; row < b_rows; ++row) {
    for (std::size_t k = 0; k < row_bytes; k += group_bytes) {
      std::copy_n(&operands[(a_rows + row) * row_bytes + k], group_bytes,
                  &bytes[a_rows * row_bytes + k * b_rows + row * group_bytes]);
    }
  }
  return bytes;
}

}  // namespace benchd::burn
