#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define BENCHD_ANYWHERE __host__ __device__
#else
#define BENCHD_ANYWHERE
#endif

// The number types of the kernels, for the host and for CUDA alike.
namespace benchd::spmv {

using Index = std::int32_t;

struct ScalarType {
  bool is_fp64;
  bool is_complex;

  [[nodiscard]] std::size_t parts() const { return is_complex ? 2 : 1; }
  [[nodiscard]] std::size_t bytes() const { return parts() * (is_fp64 ? 8 : 4); }
};

// std::complex is not available on a GPU, and checks every product for infinities.
template <typename Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;

  BENCHD_ANYWHERE friend Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  BENCHD_ANYWHERE friend Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  BENCHD_ANYWHERE friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  // Scaled, so that the square of b stays in range.
  BENCHD_ANYWHERE friend Complex operator/(Complex a, Complex b) {
    const Real scale = (b.re < 0 ? -b.re : b.re) + (b.im < 0 ? -b.im : b.im);
    const Complex mirrored{b.re / scale, -b.im / scale};
    const Complex top = a * mirrored;
    const Real bottom = (b * mirrored).re;
    return {top.re / bottom, top.im / bottom};
  }
  BENCHD_ANYWHERE friend bool operator==(Complex a, Complex b) {
    return a.re == b.re && a.im == b.im;
  }
  BENCHD_ANYWHERE Complex& operator+=(Complex other) { return *this = *this + other; }
};

template <typename Real>
BENCHD_ANYWHERE Real conjugate(Real value) {
  return value;
}

template <typename Real>
BENCHD_ANYWHERE Complex<Real> conjugate(Complex<Real> value) {
  return {value.re, -value.im};
}

// Each calls `visit` with a zero of the type.
template <typename Visit>
void with_real(ScalarType type, const Visit& visit) {
  if (type.is_fp64) {
    visit(double{});
  } else {
    visit(float{});
  }
}

template <typename Visit>
void with_scalar(ScalarType type, const Visit& visit) {
  with_real(type, [&](auto zero) {
    if (type.is_complex) {
      visit(Complex<decltype(zero)>{});
    } else {
      visit(zero);
    }
  });
}

}  // namespace benchd::spmv
