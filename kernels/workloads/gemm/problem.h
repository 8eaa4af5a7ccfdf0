#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/harness/base/numbers.h"

namespace benchd::gemm {

// C (m x n) = A (m x k) B (k x n), all row-major with no gaps between rows.
struct Shape {
  std::size_t m;
  std::size_t n;
  std::size_t k;
};

// tf32 and the 16-bit formats accumulate in fp32.
struct Problem {
  Shape shape;
  Precision precision;

  [[nodiscard]] bool is_fp64() const { return precision == Precision::fp64; }
  [[nodiscard]] std::size_t a_bytes() const { return shape.m * shape.k * element_bytes(precision); }
  [[nodiscard]] std::size_t b_bytes() const { return shape.k * shape.n * element_bytes(precision); }
  [[nodiscard]] std::size_t c_bytes() const { return shape.m * shape.n * element_bytes(precision); }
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
