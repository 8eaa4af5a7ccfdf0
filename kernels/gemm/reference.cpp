#include "kernels/gemm/reference.h"

#include <bit>
#include <cmath>

#include "kernels/harness/validation.h"

namespace benchd::gemm {
namespace {

// The 16-bit formats round toward zero, which is harmless: the reference reads back what is stored.
class Fp16 {
 public:
  explicit Fp16(double value)
      : bits_(static_cast<std::uint16_t>(
            (value < 0 ? sign : 0U) |
            (std::bit_cast<std::uint32_t>(static_cast<float>(std::abs(value) / rebias)) >> 13U))) {}

  explicit operator double() const {
    if ((bits_ & exponent) == exponent) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    const double magnitude = rebias * std::bit_cast<float>((bits_ & ~sign) << 13U);
    return (bits_ & sign) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr std::uint32_t sign = 0x8000;
  static constexpr std::uint32_t exponent = 0x7c00;
  // The exponent's bias is 127 in fp32 and 15 here.
  static constexpr double rebias = 0x1p112;
  std::uint16_t bits_;
};

class Bf16 {
 public:
  explicit Bf16(double value)
      : bits_(static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) >>
                                         16U)) {}

  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16U); }

 private:
  std::uint16_t bits_;
};

// Calls `visit` with a value of the type that the matrices are stored in.
template <typename Visit>
void with_entry_type(Precision precision, const Visit& visit) {
  switch (precision) {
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
  for (std::size_t i = 0; i < length; ++i) {
    row[i] = static_cast<Entry>(random.symmetric());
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

}  // namespace

Reference::Reference(const Problem& problem, std::uint64_t seed)
    : problem_(problem),
      random_(seed),
      x_(problem.shape.n),
      b_x_(problem.shape.k),
      a_b_x_(problem.shape.m),
      b_row_squares_(problem.shape.k) {
  // Magnitudes from 1/2 to 3/2 leave no column with too little weight; their mean square is 13/12.
  const double to_unit_variance = std::sqrt(12.0 / 13);
  for (double& weight : x_) {
    const double draw = random_.symmetric();
    weight = to_unit_variance * (draw + std::copysign(0.5, draw));
  }
}

void Reference::generate_b(std::span<std::byte> b) {
  const Shape& shape = problem_.shape;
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
    }
  });
}

void Reference::generate_a(std::span<std::byte> a) {
  const Shape& shape = problem_.shape;
  with_entry_type(problem_.precision, [&]<typename Entry>(Entry) {
    double squares = 0;
    for (std::size_t i = 0; i < shape.m; ++i) {
      Entry* row = reinterpret_cast<Entry*>(a.data()) + i * shape.k;
      fill_row(random_, row, shape.k);
      a_b_x_[i] = row_times(row, b_x_);
      for (std::size_t p = 0; p < shape.k; ++p) {
        squares += square(row[p]) * b_row_squares_[p];
      }
    }
    product_squares_ = squares;
  });
}

double Reference::relative_error(std::span<const std::byte> c) const {
  const Shape& shape = problem_.shape;
  double squares = 0;
  with_entry_type(problem_.precision, [&]<typename Entry>(Entry) {
    for (std::size_t i = 0; i < shape.m; ++i) {
      const Entry* row = reinterpret_cast<const Entry*>(c.data()) + i * shape.n;
      squares += square(row_times(row, x_) - a_b_x_[i]);
    }
  });
  harness::WorstError error;
  error.add(std::sqrt(squares), std::sqrt(product_squares_));
  return error.value();
}

std::size_t Reference::memory_bytes(const Shape& shape) {
  return (shape.n + shape.k) * sizeof(double) + (shape.k + shape.m) * sizeof(long double);
}

}  // namespace benchd::gemm
