// The tuned product where packing would cost as much as the arithmetic: for small matrices, and for
// thin ones whose entries are used only a few times. A tile of C is summed in registers straight
// from A and B. There are no masks: a last vector that would overhang C is moved back, and repeats
// some entries of the one before it; a C narrower than a vector gets narrower vectors.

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
#include <bit>
#include <vector>

#include "kernels/workloads/gemm/cpu_blocking.h"

HWY_BEFORE_NAMESPACE();
namespace benchd::gemm::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The rows that the registers allow beside this many vectors. Each row also needs an address.
constexpr std::size_t direct_rows(std::size_t vectors) {
  constexpr std::size_t sums = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 24 : 12;
  return std::min<std::size_t>(sums / vectors, 10);
}

// Some rows of A and C, and a stretch of k. Rows are as far apart as in the whole matrices.
template <typename Real>
struct Block {
  const Real* a;
  const Real* b;
  Real* c;
  std::size_t n;
  std::size_t k;
  std::size_t rows;
  std::size_t depth;
  bool adds_to_c;
};

// Keeps a pointer in a register of its own. The compiler would rather share an index among several,
// which on Intel's cores splits a multiply-add from memory in two.
template <typename Real>
HWY_INLINE Real* kept_apart(Real* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// With one vector, A's entry is an operand of the multiply-add itself.
template <typename Tag, typename Real, typename Vector, std::size_t Rows>
HWY_INLINE void add_in_fours(const Real* a, const Real* a_end, const Real* b, std::size_t n,
                             std::size_t k, std::array<Vector, Rows>& sums) {
  const Tag d;
  for (; a != a_end; a += 4, b = kept_apart(b + 4 * n)) {
    const std::array b_rows{hn::LoadU(d, b), hn::LoadU(d, b + n), hn::LoadU(d, b + 2 * n),
                            hn::LoadU(d, b + 3 * n)};
    const Real* row = a;
#pragma GCC unroll 16
    for (std::size_t s = 0; s < Rows; ++s, row = kept_apart(row + k)) {
#pragma GCC unroll 4
      for (std::size_t p = 0; p < 4; ++p) {
        sums[s] = hn::MulAdd(hn::Set(d, row[p]), b_rows[p], sums[s]);
      }
    }
  }
}

// One tile of C, of Vectors vectors of columns. The last of those begins `last` after the first.
template <std::size_t Rows, std::size_t Vectors, typename Tag, typename Real>
HWY_INLINE void multiply_direct_tile(const Block<Real>& block, const Real* a, const Real* b,
                                     Real* c, std::size_t last) {
  const Tag d;
  using Vector = hn::Vec<Tag>;
  const std::size_t n = block.n;
  const std::size_t k = block.k;
  const auto column = [&](std::size_t v) { return v + 1 < Vectors ? v * hn::MaxLanes(d) : last; };
  std::array<Vector, Rows * Vectors> sums;
#pragma GCC unroll 32
  for (std::size_t s = 0; s < Rows * Vectors; ++s) {
    sums[s] = hn::Zero(d);
  }

  constexpr bool goes_in_fours = Vectors == 1 && Rows > 4 && HWY_TARGET == HWY_AVX3;
  const Real* const a_end = a + block.depth;
#pragma GCC unroll 1
  for (const Real* const end = a + (goes_in_fours ? block.depth % 4 : block.depth); a != end;
       ++a, b += n) {
    std::array<Vector, Vectors> b_row;
#pragma GCC unroll 8
    for (std::size_t v = 0; v < Vectors; ++v) {
      b_row[v] = hn::LoadU(d, b + column(v));
    }
#pragma GCC unroll 32
    for (std::size_t s = 0; s < Rows * Vectors; ++s) {
      sums[s] = hn::MulAdd(hn::Set(d, a[s / Vectors * k]), b_row[s % Vectors], sums[s]);
    }
  }
  if constexpr (goes_in_fours) {
    add_in_fours<Tag>(a, a_end, b, n, k, sums);
  }

  const bool adds_to_c = block.adds_to_c;
#pragma GCC unroll 16
  for (std::size_t row = 0; row < Rows; ++row, c = kept_apart(c + n)) {
    if (adds_to_c) {
#pragma GCC unroll 8
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[row * Vectors + v] += hn::LoadU(d, c + column(v));
      }
    }
#pragma GCC unroll 8
    for (std::size_t v = 0; v < Vectors; ++v) {
      hn::StoreU(sums[row * Vectors + v], d, c + column(v));
    }
  }
}

// The block's rows from `row` on, in tiles of Rows and then in lower ones.
template <std::size_t Rows, std::size_t Vectors, typename Tag, typename Real>
HWY_INLINE void multiply_rows(const Block<Real>& block, std::size_t row, Range columns) {
  constexpr std::size_t lower = std::bit_floor(Rows - 1);
  const std::size_t last = Vectors == 1 ? 0 : columns.size() - hn::MaxLanes(Tag());
  // Sixteen rows go better as two eights than as ten, four and two.
  for (; row + Rows <= block.rows && !(Rows == 10 && (block.rows - row) % 8 == 0); row += Rows) {
    multiply_direct_tile<Rows, Vectors, Tag>(block, block.a + row * block.k,
                                             block.b + columns.begin,
                                             block.c + row * block.n + columns.begin, last);
  }
  if constexpr (lower > 0) {
    if (row < block.rows) {
      multiply_rows<lower, Vectors, Tag>(block, row, columns);
    }
  }
}

template <std::size_t Vectors, typename Tag, typename Real>
HWY_NOINLINE void multiply_columns(const Block<Real>& block, Range columns) {
  constexpr bool is_whole = hn::MaxLanes(Tag()) == hn::MaxLanes(hn::ScalableTag<Real>());
  multiply_rows<is_whole ? direct_rows(Vectors) : 8 / Vectors, Vectors, Tag>(block, 0, columns);
}

#if HWY_TARGET == HWY_AVX3
inline constexpr std::size_t most_overhang_depth = 512;

// The last four columns would use a quarter of each vector. Here a vector holds four terms of each
// of their sums instead, and those are added up at the end, for four rows at a time.
HWY_NOINLINE inline void multiply_last_four_columns(const Block<float>& block, Range columns) {
  const hn::Full512<float> d;
  const hn::Full256<float> half;
  const hn::Full128<float> quarter;
  const hn::Full512<double> pairs;
  using Vector = hn::Vec512<float>;
  const std::size_t m = block.rows;
  const std::size_t n = block.n;
  const std::size_t k = block.k;
  static constexpr std::array<std::int32_t, 16> order{0, 4, 8,  12, 1, 5, 9,  13,
                                                      2, 6, 10, 14, 3, 7, 11, 15};
  const auto transpose = hn::SetTableIndices(d, order.data());

  const auto four_rows_of_b = [&](std::size_t p) HWY_ATTR {
    const float* b = block.b + p * n + columns.end - 4;
    return hn::Combine(
        d, hn::Combine(half, hn::LoadU(quarter, b + 3 * n), hn::LoadU(quarter, b + 2 * n)),
        hn::Combine(half, hn::LoadU(quarter, b + n), hn::LoadU(quarter, b)));
  };
  // The last four terms end at k, and leave out those that come before them anyway.
  const std::size_t early = (k - 1) / 4;
  const Vector last_b = hn::TableLookupLanes(
      hn::IfThenZeroElse(hn::FirstN(d, 4 * (4 * early + 4 - k)), four_rows_of_b(k - 4)), transpose);
  std::array<Vector, most_overhang_depth / 4> early_b;
  for (std::size_t q = 0; q < early; ++q) {
    early_b[q] = hn::TableLookupLanes(four_rows_of_b(4 * q), transpose);
  }

  for (std::size_t wanted = 0; wanted < m; wanted += 4) {
    const std::size_t i = std::min(wanted, m - 4);
    const float* a = block.a + i * k;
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
    float* c = block.c + i * n + columns.end - 4;
    hn::StoreU(hn::LowerHalf(hn::LowerHalf(rows)), quarter, c);
    hn::StoreU(hn::UpperHalf(quarter, hn::LowerHalf(rows)), quarter, c + n);
    hn::StoreU(hn::LowerHalf(hn::UpperHalf(half, rows)), quarter, c + 2 * n);
    hn::StoreU(hn::UpperHalf(quarter, hn::UpperHalf(half, rows)), quarter, c + 3 * n);
  }
}
#endif

// With very few columns, vectors lie along k instead, and each sum is added up across its lanes.
inline constexpr std::size_t most_dot_depth = 1024;

// `b` has a row for each column. Their last vectors end at the block's depth, with zeros for the
// terms that came before.
template <std::size_t Rows, std::size_t Columns, typename Real>
HWY_INLINE void multiply_dot_tile(const Block<Real>& block, const Real* a, const Real* b, Real* c) {
  const hn::ScalableTag<Real> d;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  std::array<hn::Vec<decltype(d)>, Rows * Columns> sums;
  sums.fill(hn::Zero(d));
  for (std::size_t p = 0; p < block.depth; p += lanes) {
    const Real* const terms = a + std::min(p + lanes, block.depth) - lanes;
#pragma GCC unroll 32
    for (std::size_t s = 0; s < Rows * Columns; ++s) {
      sums[s] = hn::MulAdd(hn::LoadU(d, terms + s / Columns * block.k),
                           hn::Load(d, b + s % Columns * (most_dot_depth + lanes) + p), sums[s]);
    }
  }
#pragma GCC unroll 32
  for (std::size_t s = 0; s < Rows * Columns; ++s) {
    Real& entry = c[s / Columns * block.n + s % Columns];
    entry = hn::GetLane(hn::SumOfLanes(d, sums[s])) + (block.adds_to_c ? entry : 0);
  }
}

// A's rows are at least as long as a vector by the end of the block.
template <std::size_t Columns, typename Real>
HWY_NOINLINE void multiply_by_dots(const Block<Real>& block, Range columns) {
  constexpr std::size_t lanes = hn::MaxLanes(hn::ScalableTag<Real>());
  constexpr std::size_t rows = std::bit_floor(direct_rows(Columns));
  const std::size_t early = (block.depth - 1) / lanes * lanes;
  const std::size_t repeated = early + lanes - block.depth;
  HWY_ALIGN std::array<Real, Columns*(most_dot_depth + lanes)> b;
  for (std::size_t j = 0; j < Columns; ++j) {
    Real* const to = &b[j * (most_dot_depth + lanes)];
    std::fill_n(to + early, repeated, Real{0});
    for (std::size_t p = 0; p < block.depth; ++p) {
      to[p < early ? p : p + repeated] = block.b[p * block.n + columns.begin + j];
    }
  }
  Real* const c = block.c + columns.begin;
  std::size_t i = 0;
  for (; i + rows <= block.rows; i += rows) {
    multiply_dot_tile<rows, Columns>(block, block.a + i * block.k, b.data(), c + i * block.n);
  }
  for (; i < block.rows; ++i) {
    multiply_dot_tile<1, Columns>(block, block.a + i * block.k, b.data(), c + i * block.n);
  }
}

// A few vectors' worth of columns, and the kernel for them.
template <typename Real>
struct Panel {
  void (*multiply)(const Block<Real>&, Range columns);
  Range columns;
};

template <typename Real, std::size_t Lanes = hn::MaxLanes(hn::ScalableTag<Real>())>
std::vector<Panel<Real>> cut_into_panels(Range columns, std::size_t rows) {
  using Tag = hn::CappedTag<Real, Lanes>;
  constexpr bool is_whole = Lanes == hn::MaxLanes(hn::ScalableTag<Real>());
  if constexpr (Lanes > 1) {
    if (columns.size() < Lanes) {
      return cut_into_panels<Real, Lanes / 2>(columns, rows);
    }
  }
  std::vector<Panel<Real>> panels;
  for (std::size_t j = columns.begin; j < columns.end; j = panels.back().columns.end) {
    const std::size_t vectors = divide_up(columns.end - j, Lanes);
    if constexpr (is_whole) {
      // So few rows need this many sums to hide a multiply-add's latency.
      if (rows <= std::min<std::size_t>(2, direct_rows(8)) && (vectors == 8 || vectors > 9)) {
        panels.push_back(
            {multiply_columns<8, Tag, Real>, {j, std::min(columns.end, j + 8 * Lanes)}});
        continue;
      }
    }
    // A last vector needs another beside it to move back over, so four go as two and two.
    const std::size_t taken = vectors == 4 ? 2 : std::min<std::size_t>(vectors, 3);
    panels.push_back(
        {multiply_columns<1, Tag, Real>, {j, std::min(columns.end, j + taken * Lanes)}});
    if constexpr (Lanes > 1 || is_whole) {
      panels.back().multiply = taken == 2 ? multiply_columns<2, Tag, Real> : panels.back().multiply;
    }
    if constexpr (is_whole) {
      panels.back().multiply = taken == 3 ? multiply_columns<3, Tag, Real> : panels.back().multiply;
    }
  }
  return panels;
}

template <typename Real>
std::vector<Panel<Real>> cut_into_dots(Range columns) {
  constexpr std::array kernels{multiply_by_dots<1, Real>, multiply_by_dots<2, Real>,
                               multiply_by_dots<3, Real>, multiply_by_dots<4, Real>};
  std::vector<Panel<Real>> panels;
  for (std::size_t j = columns.begin; j < columns.end; j += kernels.size()) {
    const Range taken{j, std::min(j + kernels.size(), columns.end)};
    panels.push_back({kernels[taken.size() - 1], taken});
  }
  return panels;
}

struct DirectBlocks {
  std::size_t rows;
  std::size_t depth;
  bool is_by_dots = false;
};

// One thread's portion, in blocks of so many rows and so much of k. Each meets every panel.
template <typename Real>
class DirectProduct {
 public:
  DirectProduct(const Portion<Real>& portion, const DirectBlocks& blocks)
      : portion_(portion),
        first_{.a = portion.whole.a + portion.region.rows.begin * portion.whole.shape.k +
                    portion.depths.begin,
               .b = portion.whole.b + portion.depths.begin * portion.whole.shape.n,
               .c = portion.whole.c + portion.region.rows.begin * portion.whole.shape.n,
               .n = portion.whole.shape.n,
               .k = portion.whole.shape.k,
               .rows = std::min(blocks.rows, portion.region.rows.size()),
               .depth = even_piece(portion.depths.size(), blocks.depth, 1),
               .adds_to_c = false},
        is_one_block_(first_.rows == portion.region.rows.size() &&
                      first_.depth == portion.depths.size()),
        panels_(blocks.is_by_dots ? cut_into_dots<Real>(portion.region.columns)
                                  : cut_into_panels<Real>(portion.region.columns, first_.rows)) {
#if HWY_TARGET == HWY_AVX3
    if constexpr (sizeof(Real) == sizeof(float)) {
      const Range columns = portion.region.columns;
      const std::size_t overhang = columns.size() % hn::MaxLanes(hn::Full512<float>());
      if (is_one_block_ && first_.depth == first_.k && overhang > 0 && overhang <= 4 &&
          overhang < columns.size() && first_.rows >= 4 && first_.k >= 4 &&
          first_.k <= most_overhang_depth) {
        panels_ = cut_into_panels<Real>({columns.begin, columns.end - overhang}, first_.rows);
        panels_.insert(panels_.begin(), {multiply_last_four_columns, columns});
      }
    }
#endif
  }

  void multiply() const {
    if (is_one_block_) {
      multiply_panels(first_);
      return;
    }
    const std::size_t rows = portion_.region.rows.size();
    const std::size_t depth = portion_.depths.size();
    for (std::size_t i = 0; i < rows; i += first_.rows) {
      for (std::size_t p = 0; p < depth; p += first_.depth) {
        Block<Real> block = first_;
        block.a += i * block.k + p;
        block.b += p * block.n;
        block.c += i * block.n;
        block.rows = std::min(block.rows, rows - i);
        block.depth = std::min(block.depth, depth - p);
        block.adds_to_c = p > 0;
        multiply_panels(block);
      }
    }
  }

 private:
  HWY_INLINE void multiply_panels(const Block<Real>& block) const {
    for (const Panel<Real>& panel : panels_) {
      panel.multiply(block, panel.columns);
    }
  }

  Portion<Real> portion_;
  Block<Real> first_;
  bool is_one_block_;
  std::vector<Panel<Real>> panels_;
};

}  // namespace benchd::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
