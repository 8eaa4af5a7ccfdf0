// The tuned block product. A block's column is one or a few vectors, which are multiplied by one
// broadcast element of x, so there is no gather and no sum across lanes. Memory bandwidth bounds
// it: shares have equal numbers of blocks, and threads read ahead of the hardware's prefetcher,
// which stops at every page.
//
// A size that is no power of two runs as the next one up. Its surplus lanes read the start of the
// following column, and are dropped.

#include <omp.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "kernels/workloads/spmv/cpu_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/spmv/cpu_blocks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace benchd::spmv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t line_bytes = 64;
constexpr std::size_t prefetch_bytes = 8192;

// Larger blocks gain nothing from a size known at compile time.
constexpr std::size_t largest_known_size = 8;

template <typename Real, std::size_t most_size>
void multiply_block_rows(const Operands& a, Index first_row, Index end_row) {
  constexpr std::size_t height = std::bit_ceil(most_size);
  constexpr hn::CappedTag<Real, height> tag;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  using Column = std::array<hn::Vec<decltype(tag)>, height / lanes>;
  const std::size_t size = most_size <= largest_known_size ? most_size : a.block_size;
  const Index* column = a.column;
  const auto* all_x = static_cast<const Real*>(a.x);
  const Index half = divide_up(end_row - first_row, 2);

  for (Index turn = 0; turn < end_row - first_row; ++turn) {
    // The two halves take turns, since two streams keep more reads in flight than one.
    const Index row = first_row + turn / 2 + turn % 2 * half;
    const Real* values = static_cast<const Real*>(a.values) + a.row_start[row] * size * size;
    Column sums;
    sums.fill(hn::Zero(tag));
    for (Index block = a.row_start[row], end = a.row_start[row + 1]; block < end; ++block) {
      const Real* x = all_x + column[block] * size;
      // Its own sums let one block's chain of additions overlap the next one's.
      Column part;
      part.fill(hn::Zero(tag));
#pragma GCC unroll 8
      for (std::size_t c = 0; c < size; ++c, values += size) {
        constexpr std::size_t column_bytes = height * sizeof(Real);
        if (c * column_bytes % line_bytes == 0) {
          for (std::size_t offset = 0; offset < column_bytes; offset += line_bytes) {
            __builtin_prefetch(reinterpret_cast<const char*>(values) + prefetch_bytes + offset, 0,
                               2);
          }
        }
        const auto factor = hn::Set(tag, x[c]);
        for (std::size_t k = 0; k < part.size(); ++k) {
          part[k] = hn::MulAdd(hn::LoadU(tag, values + k * lanes), factor, part[k]);
        }
      }
      for (std::size_t k = 0; k < part.size(); ++k) {
        sums[k] = hn::Add(sums[k], part[k]);
      }
    }
    std::array<Real, height> result;
    for (std::size_t k = 0; k < sums.size(); ++k) {
      hn::StoreU(sums[k], tag, &result[k * lanes]);
    }
    std::copy_n(result.begin(), size, static_cast<Real*>(a.y) + row * size);
  }
}

template <typename Real, std::size_t most_size = 2>
void multiply_at_size(const Operands& a, Index first_row, Index end_row) {
  if (std::cmp_less_equal(a.block_size, most_size)) {
    multiply_block_rows<Real, most_size>(a, first_row, end_row);
  } else if constexpr (most_size < 32) {
    constexpr std::size_t next = most_size < largest_known_size ? most_size + 1 : 2 * most_size;
    multiply_at_size<Real, next>(a, first_row, end_row);
  }
}

void multiply_share(const Operands& a, Index first_row, Index end_row) {
  if (a.type.is_fp64) {
    multiply_at_size<double>(a, first_row, end_row);
  } else {
    multiply_at_size<float>(a, first_row, end_row);
  }
}

}  // namespace
}  // namespace benchd::spmv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchd::spmv {
namespace {

// A thread keeps to one share that may stay in its own cache. A larger matrix is dealt out in
// pieces, since cores do not get equal parts of the memory's bandwidth.
constexpr std::size_t cached_share_bytes = std::size_t{2} << 20;
constexpr int shares_per_thread = 16;

Index first_row_of_share(const Operands& a, std::int64_t share, std::int64_t shares) {
  if (share == shares) {
    return a.block_rows;
  }
  const Index* found =
      std::lower_bound(a.row_start, a.row_start + a.block_rows, a.blocks * share / shares);
  return static_cast<Index>(found - a.row_start);
}

}  // namespace

HWY_EXPORT(multiply_share);

void vector_block_product(const Operands& a) {
  const auto multiply = [&](int share, int shares) {
    HWY_DYNAMIC_DISPATCH(multiply_share)
    (a, first_row_of_share(a, share, shares), first_row_of_share(a, share + 1, shares));
  };
  const int threads = omp_get_max_threads();
  const std::size_t bytes = a.type.bytes() * a.blocks * a.block_size * a.block_size;
  if (bytes <= threads * cached_share_bytes) {
#pragma omp parallel
    multiply(omp_get_thread_num(), omp_get_num_threads());
    return;
  }
  const int shares = threads * shares_per_thread;
#pragma omp parallel for schedule(dynamic)
  for (int share = 0; share < shares; ++share) {
    multiply(share, shares);
  }
}

}  // namespace benchd::spmv
#endif
