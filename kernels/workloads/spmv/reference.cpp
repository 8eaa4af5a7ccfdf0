#include "kernels/workloads/spmv/reference.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

namespace benchd::spmv {
namespace {

std::complex<double> number_at(std::span<const double> values, std::size_t index, bool is_complex) {
  return is_complex ? std::complex(values[2 * index], values[2 * index + 1]) : values[index];
}

void set_number(Vector& values, std::size_t index, bool is_complex, std::complex<double> number) {
  if (is_complex) {
    values[2 * index] = number.real();
    values[2 * index + 1] = number.imag();
  } else {
    values[index] = number.real();
  }
}

double size_of(std::complex<double> z) { return std::abs(z.real()) + std::abs(z.imag()); }

void multiply_row(const Row& row, const Vector& x, bool is_complex, std::size_t i,
                  ReferenceProduct& product) {
  std::complex<double> sum = 0;
  double magnitude = 0;
  for (std::size_t k = 0; k < row.columns.size(); ++k) {
    if (is_complex) {
      const auto a = number_at(row.values, k, true);
      const auto factor = number_at(x, row.columns[k], true);
      sum += a * factor;
      magnitude += size_of(a) * size_of(factor);
    } else {
      const double term = row.values[k] * x[row.columns[k]];
      sum += term;
      magnitude += std::abs(term);
    }
  }
  set_number(product.y, i, is_complex, sum);
  product.magnitude[i] = magnitude;
}

}  // namespace

Vector standard_vector(const Shape& shape) {
  Vector x(shape.columns * shape.parts());
  for (std::size_t j = 0; j < shape.columns; ++j) {
    x[j * shape.parts()] = 1 + static_cast<double>(j % 7) / 8;
  }
  return x;
}

ReferenceProduct reference_product(const Matrix& matrix, const Vector& x) {
  const Shape& shape = matrix.shape();
  ReferenceProduct product{.y = Vector(shape.rows * shape.parts()),
                           .magnitude = Vector(shape.rows)};
#pragma omp parallel
  {
    RowBuffer buffer;
#pragma omp for schedule(static)
    for (std::size_t i = 0; i < shape.rows; ++i) {
      multiply_row(matrix.row(i, buffer), x, shape.is_complex, i, product);
    }
  }
  return product;
}

double smallest_normal(ScalarType type) {
  return type.is_fp64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
}

double norm2(const Vector& values) {
  long double sum = 0;
  for (const long double value : values) {
    sum += value * value;
  }
  return static_cast<double>(std::sqrt(sum));
}

double norm_bound(const Matrix& matrix) {
  const Shape& shape = matrix.shape();
  Vector column_sums(shape.columns);
  double largest_row_sum = 0;
  RowBuffer buffer;
  for (std::size_t i = 0; i < shape.rows; ++i) {
    const Row row = matrix.row(i, buffer);
    double row_sum = 0;
    for (std::size_t k = 0; k < row.columns.size(); ++k) {
      const double size = size_of(number_at(row.values, k, shape.is_complex));
      row_sum += size;
      column_sums[row.columns[k]] += size;
    }
    largest_row_sum = std::max(largest_row_sum, row_sum);
  }
  return std::sqrt(largest_row_sum) * std::sqrt(std::ranges::max(column_sums));
}

Vector inverse_diagonal(const Matrix& matrix, ScalarType type) {
  const Shape& shape = matrix.shape();
  Vector inverse(shape.rows * shape.parts());
  RowBuffer buffer;
  for (std::size_t i = 0; i < shape.rows; ++i) {
    const Row row = matrix.row(i, buffer);
    const std::size_t k =
        std::ranges::find(row.columns, static_cast<Index>(i)) - row.columns.begin();
    const auto diagonal = k < row.columns.size() ? number_at(row.values, k, shape.is_complex) : 0;
    set_number(inverse, i, shape.is_complex,
               size_of(diagonal) < smallest_normal(type) ? 1 : 1.0 / diagonal);
  }
  return inverse;
}

}  // namespace benchd::spmv
