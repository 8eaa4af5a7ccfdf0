// The tuned product for matrices that fit in the first-level cache, where packing would cost as
// much as the arithmetic. A tile of C is summed in registers straight from A and B and written
// once. There are no masks: a tile that would overhang C is moved back, and repeats some of its
// neighbour's entries.

// Highway's form of include guard, which opens again for each instruction set.
#if defined(BENCHD_GEMM_CPU_DIRECT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHD_GEMM_CPU_DIRECT_INL_H
#undef BENCHD_GEMM_CPU_DIRECT_INL_H
#else
#define BENCHD_GEMM_CPU_DIRECT_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "kernels/workloads/gemm/problem.h"

HWY_BEFORE_NAMESPACE();
namespace benchd::gemm::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The rows that the registers allow beside this many vectors. Each row also needs an address.
constexpr std::size_t direct_rows(std::size_t vectors) {
  constexpr std::size_t sums = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 24 : 12;
  return std::min<std::size_t>(sums / vectors, 10);
}

constexpr std::size_t largest_b_bytes = 32 << 10;

template <typename Real>
bool suits_direct_path(const Shape& shape) {
  return shape.m >= direct_rows(1) && shape.n >= hn::Lanes(hn::ScalableTag<Real>()) &&
         shape.k * shape.n * sizeof(Real) <= largest_b_bytes;
}

// Keeps a pointer in a register of its own. The compiler would rather share an index among several,
// which on Intel's cores splits a multiply-add from memory in two.
template <typename Real>
HWY_INLINE const Real* kept_apart(const Real* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// One tile of C, of Vectors vectors of columns. The last of those begins `last` after the first.
template <std::size_t Vectors, typename Real>
HWY_INLINE void multiply_direct_tile(const Real* a, const Real* b, Real* c, std::size_t n,
                                     std::size_t k, std::size_t last) {
  const hn::ScalableTag<Real> d;
  using Vector = hn::Vec<decltype(d)>;
  constexpr std::size_t rows = direct_rows(Vectors);
  const auto column = [&](std::size_t v) { return v + 1 < Vectors ? v * hn::MaxLanes(d) : last; };
  std::array<Vector, rows * Vectors> sums;
#pragma GCC unroll 32
  for (std::size_t s = 0; s < rows * Vectors; ++s) {
    sums[s] = hn::Zero(d);
  }

  // With one vector, A's entry is an operand of the multiply-add itself, so whole fours of terms
  // have a loop of their own below.
  constexpr bool goes_in_fours = Vectors == 1 && HWY_TARGET == HWY_AVX3;
  const Real* const a_end = a + k;
#pragma GCC unroll 1
  for (const Real* const end = a + (goes_in_fours ? k % 4 : k); a != end; ++a, b += n) {
    std::array<Vector, Vectors> b_row;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      b_row[v] = hn::LoadU(d, b + column(v));
    }
#pragma GCC unroll 32
    for (std::size_t s = 0; s < rows * Vectors; ++s) {
      sums[s] = hn::MulAdd(hn::Set(d, a[s / Vectors * k]), b_row[s % Vectors], sums[s]);
    }
  }
  if constexpr (goes_in_fours) {
    for (; a != a_end; a += 4, b = kept_apart(b + 4 * n)) {
      const std::array b_rows{hn::LoadU(d, b), hn::LoadU(d, b + n), hn::LoadU(d, b + 2 * n),
                              hn::LoadU(d, b + 3 * n)};
      const Real* row = a;
#pragma GCC unroll 16
      for (std::size_t s = 0; s < rows; ++s, row = kept_apart(row + k)) {
#pragma GCC unroll 4
        for (std::size_t p = 0; p < 4; ++p) {
          sums[s] = hn::MulAdd(hn::Set(d, row[p]), b_rows[p], sums[s]);
        }
      }
    }
  }

#pragma GCC unroll 16
  for (std::size_t row = 0; row < rows; ++row, c += n) {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      hn::StoreU(sums[row * Vectors + v], d, c + column(v));
    }
  }
}

// All rows of C, for this many vectors of columns from `first`; the last vector ends at `end`.
template <std::size_t Vectors, typename Real>
HWY_NOINLINE void multiply_columns(const Operands<Real>& operands, std::size_t first,
                                   std::size_t end) {
  constexpr std::size_t rows = direct_rows(Vectors);
  constexpr std::size_t lanes = hn::MaxLanes(hn::ScalableTag<Real>());
  const auto [m, n, k] = operands.shape;
  first = std::min(first, end - lanes);
  for (std::size_t wanted = 0; wanted < m; wanted += rows) {
    const std::size_t i = std::min(wanted, m - rows);
    multiply_direct_tile<Vectors>(operands.a + i * k, operands.b + first,
                                  operands.c + i * n + first, n, k,
                                  Vectors == 1 ? 0 : end - lanes - first);
  }
}

#if HWY_TARGET == HWY_AVX3
// The last four columns would use a quarter of each vector. Here a vector holds four terms of each
// of their sums instead, and those are added up at the end, for four rows at a time.
HWY_NOINLINE inline void multiply_last_four_columns(const Operands<float>& operands) {
  const hn::Full512<float> d;
  const hn::Full256<float> half;
  const hn::Full128<float> quarter;
  const hn::Full512<double> pairs;
  using Vector = hn::Vec512<float>;
  const auto [m, n, k] = operands.shape;
  static constexpr std::array<std::int32_t, 16> order{0, 4, 8,  12, 1, 5, 9,  13,
                                                      2, 6, 10, 14, 3, 7, 11, 15};
  const auto transpose = hn::SetTableIndices(d, order.data());

  const auto four_rows_of_b = [&, n = n](std::size_t p) HWY_ATTR {
    const float* b = operands.b + p * n + n - 4;
    return hn::Combine(
        d, hn::Combine(half, hn::LoadU(quarter, b + 3 * n), hn::LoadU(quarter, b + 2 * n)),
        hn::Combine(half, hn::LoadU(quarter, b + n), hn::LoadU(quarter, b)));
  };
  // The last four terms end at k, and leave out those that come before them anyway.
  const std::size_t early = (k - 1) / 4;
  const Vector last_b = hn::TableLookupLanes(
      hn::IfThenZeroElse(hn::FirstN(d, 4 * (4 * early + 4 - k)), four_rows_of_b(k - 4)), transpose);
  std::array<Vector, largest_b_bytes / sizeof(Vector) / 4> early_b;
  for (std::size_t q = 0; q < early; ++q) {
    early_b[q] = hn::TableLookupLanes(four_rows_of_b(4 * q), transpose);
  }

  for (std::size_t wanted = 0; wanted < m; wanted += 4) {
    const std::size_t i = std::min(wanted, m - 4);
    const float* a = operands.a + i * k;
    std::array<Vector, 4> sums;
    for (std::size_t row = 0; row < 4; ++row) {
      sums[row] = hn::LoadDup128(d, a + row * k + k - 4) * last_b;
    }
    for (std::size_t q = 0; q < early; ++q) {
      for (std::size_t row = 0; row < 4; ++row) {
        sums[row] = hn::MulAdd(hn::LoadDup128(d, a + row * k + 4 * q), early_b[q], sums[row]);
      }
    }
    const auto upper = hn::BitCast(
        pairs, hn::InterleaveLower(d, sums[0], sums[1]) + hn::InterleaveUpper(d, sums[0], sums[1]));
    const auto lower = hn::BitCast(
        pairs, hn::InterleaveLower(d, sums[2], sums[3]) + hn::InterleaveUpper(d, sums[2], sums[3]));
    const Vector rows =
        hn::TableLookupLanes(hn::BitCast(d, hn::InterleaveLower(pairs, upper, lower)) +
                                 hn::BitCast(d, hn::InterleaveUpper(pairs, upper, lower)),
                             transpose);
    float* c = operands.c + i * n + n - 4;
    hn::StoreU(hn::LowerHalf(hn::LowerHalf(rows)), quarter, c);
    hn::StoreU(hn::UpperHalf(quarter, hn::LowerHalf(rows)), quarter, c + n);
    hn::StoreU(hn::LowerHalf(hn::UpperHalf(half, rows)), quarter, c + 2 * n);
    hn::StoreU(hn::UpperHalf(quarter, hn::UpperHalf(half, rows)), quarter, c + 3 * n);
  }
}
#endif

// Computes the columns that overhang the last whole vector, where there is a quicker way for them.
// Returns how many columns remain.
template <typename Real>
HWY_INLINE std::size_t multiply_overhang(const Operands<Real>& operands) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (sizeof(Real) == sizeof(float)) {
    const std::size_t overhang = operands.shape.n % hn::MaxLanes(hn::Full512<float>());
    if (overhang > 0 && overhang <= 4 && operands.shape.k >= 4) {
      multiply_last_four_columns(operands);
      return operands.shape.n - overhang;
    }
  }
#endif
  return operands.shape.n;
}

template <typename Real>
HWY_NOINLINE void multiply_directly(const Operands<Real>& operands) {
  constexpr std::size_t lanes = hn::MaxLanes(hn::ScalableTag<Real>());
  const std::size_t n = multiply_overhang(operands);
  for (std::size_t j = 0; j < n;) {
    const std::size_t vectors = divide_up(n - j, lanes);
    // One vector alone needs a load for every multiply-add, so four go as two and two.
    const std::size_t taken = vectors == 4 ? 2 : std::min<std::size_t>(vectors, 3);
    const std::size_t end = std::min(n, j + taken * lanes);
    if (taken == 3) {
      multiply_columns<3>(operands, j, end);
    } else if (taken == 2) {
      multiply_columns<2>(operands, j, end);
    } else {
      multiply_columns<1>(operands, j, end);
    }
    j = end;
  }
}

}  // namespace benchd::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
