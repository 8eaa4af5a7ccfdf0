#include "kernels/workloads/gemm/reference.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/harness/base/short_floats.h"
#include "kernels/harness/measure/validation.h"

namespace benchd::gemm {
namespace {

// Calls `visit` with a value of the type that the matrices are stored in.
template <typename Visit>
void with_entry_type(Precision precision, const Visit& visit) {
  switch (precision) {
    case Precision::fp8:
      return visit(Fp8(0));
    case Precision::int8:
      return visit(std::int8_t{0});
    case Precision::int32:
      return visit(std::int32_t{0});
    case Precision::fp32:
    case Precision::tf32:
      return visit(0.0F);
    case Precision::fp64:
      return visit(0.0);
    case Precision::fp16:
      return visit(Fp16(0));
    case Precision::bf16:
      return visit(Bf16(0));
  }
}

template <typename Entry>
void fill_row(harness::Random& random, Entry* row, std::size_t length) {
  constexpr double range = std::is_integral_v<Entry> ? 128 : 1;
  for (std::size_t i = 0; i < length; ++i) {
    row[i] = static_cast<Entry>(range * random.symmetric());
  }
}

// By halves, so that its rounding stays far below fp64's however long the row is.
template <typename Entry, typename Weight>
long double dot_product(const Entry* row, std::span<const Weight> vector) {
  if (const std::size_t half = vector.size() / 2; half >= 512) {
    return dot_product(row, vector.first(half)) + dot_product(row + half, vector.subspan(half));
  }
  long double sum = 0;
  for (std::size_t i = 0; i < vector.size(); ++i) {
    sum += static_cast<long double>(vector[i]) * static_cast<double>(row[i]);
  }
  return sum;
}

template <typename Entry, typename Weight>
long double row_times(const Entry* row, const std::vector<Weight>& vector) {
  return dot_product(row, std::span(vector));
}

template <typename Entry>
double square(Entry entry) {
  return static_cast<double>(entry) * static_cast<double>(entry);
}

// So short that the roundings of its entries add up to under a twentieth of a typical entry.
std::size_t segment_length(Precision precision) {
  return precision == Precision::bf16 ? 512 : 8192;
}

std::size_t segment_count(const Problem& problem) {
  return divide_up(problem.shape.n, segment_length(problem.c_precision()));
}

// In lanes, which the compiler makes vectors of.
float quick_dot_product(std::span<const float> one, const float* other) {
  constexpr std::size_t lanes = 16;
  std::array<float, lanes> sums{};
  std::size_t i = 0;
  for (; i + lanes <= one.size(); i += lanes) {
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      sums[lane] += one[i + lane] * other[i + lane];
    }
  }
  return std::inner_product(one.begin() + static_cast<std::ptrdiff_t>(i), one.end(), other + i,
                            std::reduce(sums.begin(), sums.end()));
}

template <typename Entry>
void read_as_floats(const Entry* row, std::vector<float>& floats) {
  for (std::size_t i = 0; i < floats.size(); ++i) {
    floats[i] = static_cast<float>(static_cast<double>(row[i]));
  }
}

}  // namespace

Reference::Reference(const Problem& problem, std::uint64_t seed)
    : problem_(problem),
      random_(seed),
      x_(problem.shape.n),
      b_x_(problem.shape.k),
      a_b_x_(problem.shape.m),
      b_row_squares_(problem.shape.k),
      segments_(segment_count(problem)),
      signs_(problem.shape.n),
      b_sums_(segments_ * problem.shape.k),
      a_b_sums_(problem.shape.m * segments_) {
  // Magnitudes from 1/2 to 3/2 leave no column with too little weight; their mean square is 13/12.
  const double to_unit_variance = std::sqrt(12.0 / 13);
  for (double& weight : x_) {
    const double draw = random_.symmetric();
    weight = to_unit_variance * (draw + std::copysign(0.5, draw));
  }
  std::ranges::transform(x_, signs_.begin(),
                         [](double weight) { return weight < 0 ? -1.0F : 1.0F; });
}

float Reference::signed_sum(std::span<const float> row, std::size_t segment) const {
  const std::size_t length = segment_length(problem_.c_precision());
  const std::size_t begin = segment * length;
  return quick_dot_product(row.subspan(begin, std::min(length, row.size() - begin)),
                           &signs_[begin]);
}

void Reference::generate_b_by_columns(std::span<std::byte> b) {
  const Shape& shape = problem_.shape;
  with_entry_type(problem_.precision, [&]<typename Entry>(Entry) {
    for (std::size_t j = 0; j < shape.n; ++j) {
      Entry* column = reinterpret_cast<Entry*>(b.data()) + j * shape.k;
      float* sums = &b_sums_[j / segment_length(problem_.c_precision()) * shape.k];
      fill_row(random_, column, shape.k);
      for (std::size_t p = 0; p < shape.k; ++p) {
        const auto entry = static_cast<double>(column[p]);
        b_x_[p] += static_cast<long double>(x_[j]) * entry;
        b_row_squares_[p] += entry * entry;
        sums[p] += signs_[j] * static_cast<float>(entry);
      }
    }
  });
}

void Reference::generate_b(std::span<std::byte> b) {
  if (problem_.has_b_by_columns()) {
    generate_b_by_columns(b);
    return;
  }
  const Shape& shape = problem_.shape;
  std::vector<float> floats(shape.n);
  with_entry_type(problem_.precision, [&]<typename Entry>(Entry) {
    for (std::size_t p = 0; p < shape.k; ++p) {
      Entry* row = reinterpret_cast<Entry*>(b.data()) + p * shape.n;
      fill_row(random_, row, shape.n);
      b_x_[p] = row_times(row, x_);
      double squares = 0;
      for (std::size_t j = 0; j < shape.n; ++j) {
        squares += square(row[j]);
      }
      b_row_squares_[p] = squares;
      read_as_floats(row, floats);
      for (std::size_t segment = 0; segment < segments_; ++segment) {
        b_sums_[segment * shape.k + p] = signed_sum(floats, segment);
      }
    }
  });
}

void Reference::generate_a(std::span<std::byte> a) {
  const Shape& shape = problem_.shape;
  std::vector<float> floats(shape.k);
  with_entry_type(problem_.precision, [&]<typename Entry>(Entry) {
    double squares = 0;
    for (std::size_t i = 0; i < shape.m; ++i) {
      Entry* row = reinterpret_cast<Entry*>(a.data()) + i * shape.k;
      fill_row(random_, row, shape.k);
      a_b_x_[i] = row_times(row, b_x_);
      for (std::size_t p = 0; p < shape.k; ++p) {
        squares += square(row[p]) * b_row_squares_[p];
      }
      read_as_floats(row, floats);
      for (std::size_t segment = 0; segment < segments_; ++segment) {
        a_b_sums_[i * segments_ + segment] = quick_dot_product(floats, &b_sums_[segment * shape.k]);
      }
    }
    product_squares_ = squares;
  });
}

double Reference::relative_error(std::span<const std::byte> c) const {
  const Shape& shape = problem_.shape;
  double squares = 0;
  with_entry_type(problem_.c_precision(), [&]<typename Entry>(Entry) {
    for (std::size_t i = 0; i < shape.m; ++i) {
      const Entry* row = reinterpret_cast<const Entry*>(c.data()) + i * shape.n;
      squares += square(row_times(row, x_) - a_b_x_[i]);
    }
  });
  harness::WorstError error;
  error.add(std::sqrt(squares), std::sqrt(product_squares_));
  return error.value();
}

double Reference::segment_error(std::span<const std::byte> c) const {
  const Shape& shape = problem_.shape;
  const double scale = typical_entry();
  std::vector<float> floats(shape.n);
  harness::WorstError error;
  with_entry_type(problem_.c_precision(), [&]<typename Entry>(Entry) {
    for (std::size_t i = 0; i < shape.m; ++i) {
      read_as_floats(reinterpret_cast<const Entry*>(c.data()) + i * shape.n, floats);
      for (std::size_t segment = 0; segment < segments_; ++segment) {
        error.add(signed_sum(floats, segment) - a_b_sums_[i * segments_ + segment], scale);
      }
    }
  });
  return error.value();
}

double Reference::typical_entry() const {
  return std::sqrt(product_squares_ / static_cast<double>(problem_.shape.m * problem_.shape.n));
}

std::size_t Reference::memory_bytes(const Problem& problem) {
  const auto [m, n, k] = problem.shape;
  return (n + k) * (sizeof(double) + 2 * sizeof(float)) +
         (k + m) * (sizeof(long double) + segment_count(problem) * sizeof(float));
}

}  // namespace benchd::gemm
