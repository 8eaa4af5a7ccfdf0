#include "kernels/workloads/tensor/reference.h"

#include <cstring>
#include <numeric>

#include "kernels/harness/base/random.h"
#include "kernels/harness/measure/validation.h"

namespace benchd::tensor {
namespace {

Operand random_operand(const Shape& shape, std::size_t rows, harness::Random& random) {
  const double range = shape.format == MatrixFormat::int8 ? 128 : 1;
  Operand operand{.stored = std::vector<std::byte>(rows * shape.row_bytes())};
  for (std::size_t at = 0; at < operand.stored.size(); at += info_of(shape.format).bytes) {
    operand.values.push_back(
        store_element(shape.format, range * random.symmetric(), &operand.stored[at]));
  }
  return operand;
}

double sum_at(MatrixFormat format, const std::vector<std::uint32_t>& sums, std::size_t index) {
  double value = 0;
  with_matrix_format(format, [&](auto constant) {
    MatrixSum<decltype(constant)::value> sum{};
    std::memcpy(&sum, &sums[index * sizeof(sum) / sizeof(std::uint32_t)], sizeof(sum));
    value = sum;
  });
  return value;
}

// What one addition may lose, of the magnitudes that went into it. Matrix units truncate, and
// Hopper's keep only 14 bits of a sum in fp8.
double loss_per_addition(MatrixFormat format) {
  if (format == MatrixFormat::int8) {
    return 0;
  }
  if (format == MatrixFormat::fp8) {
    return 0x1p-13;
  }
  return format == MatrixFormat::fp64 ? 0x1p-51 : 0x1p-22;
}

double error_of_sums(const Shape& shape, const Operands& operands, const Written& written) {
  const std::size_t length = shape.slice_length();
  const std::size_t row_length = shape.slices * length;
  const auto repeats = static_cast<long double>(shape.repeats);
  harness::WorstError worst;
  for (std::size_t index = 0; index < shape.rows * shape.columns; ++index) {
    const double* a = &operands.a.values[index / shape.columns * row_length];
    const double* b = &operands.b.values[index % shape.columns * row_length];
    long double sum = 0;
    long double scale = 0;
    for (std::size_t i = 0; i < row_length; ++i) {
      for (std::size_t j = i % length; j < row_length; j += length) {
        const long double product = repeats * a[i] * b[j];
        sum += product;
        scale += std::abs(product);
      }
    }
    worst.add(static_cast<double>(sum_at(shape.format, written.sums, index) - sum),
              static_cast<double>(scale));
  }
  return worst.value();
}

}  // namespace

Operands make_operands(const Shape& shape, std::uint64_t seed) {
  harness::Random random(seed);
  return {.a = random_operand(shape, shape.rows, random),
          .b = random_operand(shape, shape.columns, random)};
}

void validate(harness::CaseRun& run, const Shape& shape, const Operands& operands,
              const Written& written) {
  const auto additions = static_cast<double>(shape.steps() + shape.slice_length());
  run.check("sums", error_of_sums(shape, operands, written),
            additions * loss_per_addition(shape.format));

  const std::uint32_t expected =
      shape.rounds * std::reduce(written.sums.begin(), written.sums.end());
  double wrong = 0;
  for (std::size_t team = 0; team < shape.teams; ++team) {
    const auto parts =
        std::span(written.checksums).subspan(team * shape.team_size, shape.team_size);
    wrong += std::reduce(parts.begin(), parts.end()) == expected ? 0 : 1;
  }
  run.check("wrong_checksums", wrong, 0);
}

}  // namespace benchd::tensor
