#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/harness/base/numbers.h"

namespace benchd::gemm {

// C (m x n) = A (m x k) B (k x n), row-major with no gaps between rows.
struct Shape {
  std::size_t m;
  std::size_t n;
  std::size_t k;
};

// Sums are in fp32 for every narrower format but int8, whose sums are in int32.
struct Problem {
  Shape shape;
  Precision precision;

  [[nodiscard]] bool is_fp64() const { return precision == Precision::fp64; }
  [[nodiscard]] bool is_narrow() const { return !is_fp64() && precision != Precision::fp32; }
  // In 8 bits B is column-major, as matrix units and their libraries demand.
  [[nodiscard]] bool has_b_by_columns() const { return element_bytes(precision) == 1; }
  // Eight bits would not hold a sum.
  [[nodiscard]] Precision c_precision() const {
    if (precision == Precision::int8) {
      return Precision::int32;
    }
    return precision == Precision::fp8 ? Precision::bf16 : precision;
  }
  [[nodiscard]] std::size_t a_bytes() const { return shape.m * shape.k * element_bytes(precision); }
  [[nodiscard]] std::size_t b_bytes() const { return shape.k * shape.n * element_bytes(precision); }
  [[nodiscard]] std::size_t c_bytes() const {
    return shape.m * shape.n * element_bytes(c_precision());
  }
  [[nodiscard]] std::size_t bytes() const { return a_bytes() + b_bytes() + c_bytes(); }
};

template <typename Real>
struct Operands {
  Shape shape;
  const Real* a;
  const Real* b;
  Real* c;
};

// The same for a library that takes its matrices untyped.
struct Matrices {
  const void* a;
  const void* b;
  void* c;

  template <typename Real>
  [[nodiscard]] Operands<Real> as(const Shape& shape) const {
    return {shape, static_cast<const Real*>(a), static_cast<const Real*>(b), static_cast<Real*>(c)};
  }
};

}  // namespace benchd::gemm
