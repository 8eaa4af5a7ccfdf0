// The tuned product for all but small sizes. Each thread has its own rows of C and never waits
// for another. It packs a block of B into panels that stay in its second-level cache, then passes
// all its rows of A over that block, a strip at a time. The strip is only copied, not transposed,
// since the micro-kernel broadcasts its entries one by one. While a tile is computed, its part of C
// and some of the next strip are prefetched, so that the multiply-add units are the only bound.

// Highway's form of include guard, which opens again for each instruction set.
#if defined(BENCHD_GEMM_CPU_PACKED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHD_GEMM_CPU_PACKED_INL_H
#undef BENCHD_GEMM_CPU_PACKED_INL_H
#else
#define BENCHD_GEMM_CPU_PACKED_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <memory>

#include "kernels/backends/cpu/buffer.h"
#include "kernels/workloads/gemm/cpu_schedule.h"

HWY_BEFORE_NAMESPACE();
namespace benchd::gemm::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Real>
class PackedProduct {
 public:
  // Of all rows and columns.
  PackedProduct(const Operands<Real>& whole, Range depths, int threads)
      : operands_{{whole.shape.m, whole.shape.n, depths.size()},
                  whole.a + depths.begin,
                  whole.b + depths.begin * whole.shape.n,
                  whole.c},
        a_stride_(whole.shape.k),
        schedule_(std::make_unique<Schedule>(
            divide_among_threads(operands_.shape, {tile_rows, panel_width, lanes}, threads),
            depths.size(),
            BlockShape{.strip_rows = tile_rows,
                       .depth = even_piece(depths.size(), max_depth, 1),
                       .max_width = packed_block_bytes() / sizeof(Real) / max_depth,
                       .panel_width = panel_width})),
        // Whole huge pages: scattered small ones would collide in the cache.
        blocks_(schedule_->threads() * block_stride) {}

  void multiply() const {
    schedule_->restart();
    share_out(static_cast<int>(schedule_->threads()), schedule_->threads(),
              [this](std::size_t thread) { multiply_strips(thread); });
  }

 private:
  using Tag = hn::ScalableTag<Real>;
  using Vector = hn::Vec<Tag>;

  static constexpr std::size_t lanes = hn::MaxLanes(Tag());
  // The sums take 24 of 32 registers (AVX-512, NEON), or 12 of 16.
  static constexpr bool has_32_registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;
  static constexpr std::size_t tile_rows = has_32_registers ? 8 : 6;
  static constexpr std::size_t tile_vectors = has_32_registers ? 3 : 2;
  static constexpr std::size_t panel_width = tile_vectors * lanes;
  static constexpr std::size_t line = 64 / sizeof(Real);
  // C is read and written once for each block of this depth. It is an odd number of cache lines,
  // so the strip's rows fall into different sets.
  static constexpr std::size_t max_depth = sizeof(Real) == 4 ? 400 : 296;
  static constexpr std::size_t block_stride = (std::size_t{2} << 20) / sizeof(Real);
  // Steps of the micro-kernel between two prefetches of A or C.
  static constexpr std::size_t unrolled_steps = 4;
  // How far ahead B is brought from the second-level cache.
  static constexpr std::size_t prefetched_steps = 8;

  struct Tile {
    const Real* strip;
    const Real* panel;
    std::size_t depth;
    Real* c;
    std::size_t c_stride;
    bool adds_to_c;
    // A row of the next strip, to be prefetched.
    const Real* coming_a;
  };

  template <std::size_t Vectors>
  using Sums = std::array<std::array<Vector, Vectors>, tile_rows>;

  template <std::size_t Vectors>
  static HWY_INLINE void step(const Real* strip, const Real* panel, Sums<Vectors>& sums) {
    const Tag d;
    std::array<Vector, Vectors> b;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      b[v] = hn::Load(d, panel + v * lanes);
      if (v * lanes % line == 0) {
        __builtin_prefetch(panel + prefetched_steps * panel_width + v * lanes);
      }
    }
#pragma GCC unroll 16
    for (std::size_t row = 0; row < tile_rows; ++row) {
      const Vector a = hn::Set(d, strip[row * max_depth]);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[row][v] = hn::MulAdd(a, b[v], sums[row][v]);
      }
    }
  }

  template <std::size_t Vectors>
  static HWY_INLINE void several_steps(const Real*& strip, const Real*& panel,
                                       Sums<Vectors>& sums) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < unrolled_steps; ++i) {
      step(strip + i, panel + i * panel_width, sums);
      // Keeps the compiler from gathering the steps' prefetches into one burst.
      asm volatile("" ::: "memory");
    }
    strip += unrolled_steps;
    panel += unrolled_steps * panel_width;
  }

  template <std::size_t Vectors>
  static HWY_NOINLINE void multiply_tile(const Tile& tile) {
    const Tag d;
    Sums<Vectors> sums;
#pragma GCC unroll 32
    for (std::size_t i = 0; i < tile_rows * Vectors; ++i) {
      sums[i / Vectors][i % Vectors] = hn::Zero(d);
    }
    const Real* strip = tile.strip;
    const Real* panel = tile.panel;
    const std::size_t rounds = tile.depth / unrolled_steps;
    // A burst of prefetches would fill the miss queue and stall the loads of B, so each round
    // asks for one line of C, until it has them all, and moves along the coming row of A.
    constexpr std::size_t lines_per_row = divide_up(Vectors * lanes, line) + 1;
    for (std::size_t round = 0; round < rounds; ++round) {
      if (round < tile_rows * lines_per_row) {
        __builtin_prefetch(tile.c + round / lines_per_row * tile.c_stride +
                               std::min(round % lines_per_row * line, Vectors * lanes - 1),
                           0, 2);
      }
      __builtin_prefetch(tile.coming_a + round * unrolled_steps, 0, 2);
      several_steps(strip, panel, sums);
    }
    for (std::size_t p = 0; p < tile.depth % unrolled_steps; ++p) {
      step(strip + p, panel + p * panel_width, sums);
    }

    Real* const c = tile.c;
    const std::size_t stride = tile.c_stride;
    if (tile.adds_to_c) {
#pragma GCC unroll 32
      for (std::size_t i = 0; i < tile_rows * Vectors; ++i) {
        sums[i / Vectors][i % Vectors] +=
            hn::LoadU(d, c + i / Vectors * stride + i % Vectors * lanes);
      }
    }
#pragma GCC unroll 32
    for (std::size_t i = 0; i < tile_rows * Vectors; ++i) {
      hn::StoreU(sums[i / Vectors][i % Vectors], d, c + i / Vectors * stride + i % Vectors * lanes);
    }
  }

  template <std::size_t Vectors = tile_vectors>
  static HWY_INLINE void multiply_narrowest_tile(const Tile& tile, std::size_t columns) {
    if constexpr (Vectors > 1) {
      if (columns <= (Vectors - 1) * lanes) {
        multiply_narrowest_tile<Vectors - 1>(tile, columns);
        return;
      }
    }
    multiply_tile<Vectors>(tile);
  }

  // A tile that overhangs C is computed aside.
  static HWY_NOINLINE void multiply_edge_tile(const Tile& tile, std::size_t rows,
                                              std::size_t columns) {
    HWY_ALIGN std::array<Real, tile_rows * panel_width> whole;
    Tile aside = tile;
    aside.c = whole.data();
    aside.c_stride = panel_width;
    aside.adds_to_c = false;
    multiply_narrowest_tile(aside, columns);
    for (std::size_t row = 0; row < rows; ++row) {
      Real* c = tile.c + row * tile.c_stride;
      for (std::size_t j = 0; j < columns; ++j) {
        c[j] = whole[row * panel_width + j] + (tile.adds_to_c ? c[j] : 0);
      }
    }
  }

  // Panel after panel, each `depths.size()` rows of panel_width, with zeros past the last column.
  HWY_NOINLINE void pack_b(Range depths, Range columns, Real* block) const {
    const Tag d;
    constexpr std::size_t rows_ahead = 4;
    const std::size_t n = operands_.shape.n;
    for (std::size_t p = 0; p < depths.size(); ++p) {
      const Real* from = operands_.b + (depths.begin + p) * n + columns.begin;
      Real* to = block + p * panel_width;
      std::size_t left = columns.size();
      for (; left >= panel_width; left -= panel_width) {
        for (std::size_t j = 0; j < panel_width; j += lanes) {
          __builtin_prefetch(from + rows_ahead * n + j, 0, 2);
          hn::Store(hn::LoadU(d, from + j), d, to + j);
        }
        from += panel_width;
        to += depths.size() * panel_width;
      }
      if (left > 0) {
        __builtin_prefetch(from + rows_ahead * n, 0, 2);
        std::fill(std::copy_n(from, left, to), to + panel_width, Real{0});
      }
    }
  }

  HWY_INLINE void multiply_strip(Range rows, Range depths, Range columns, const Real* block) const {
    const auto [m, n, k] = operands_.shape;
    const auto row_of_a = [&, m = m](std::size_t i) {
      return operands_.a + std::min(i, m - 1) * a_stride_ + depths.begin;
    };
    HWY_ALIGN std::array<Real, tile_rows * max_depth> strip;
    for (std::size_t row = 0; row < tile_rows; ++row) {
      std::copy_n(row_of_a(rows.begin + row), depths.size(), &strip[row * max_depth]);
    }
    for (std::size_t j = 0; j < columns.size(); j += panel_width) {
      const Tile tile{.strip = strip.data(),
                      .panel = block + j * depths.size(),
                      .depth = depths.size(),
                      .c = operands_.c + rows.begin * n + columns.begin + j,
                      .c_stride = n,
                      .adds_to_c = depths.begin > 0,
                      .coming_a = row_of_a(rows.end + j / panel_width % tile_rows)};
      const std::size_t width = std::min(panel_width, columns.size() - j);
      if (rows.size() == tile_rows && width % lanes == 0) {
        multiply_narrowest_tile(tile, width);
      } else {
        multiply_edge_tile(tile, rows.size(), width);
      }
    }
  }

  HWY_NOINLINE void multiply_strips(std::size_t thread) const {
    Real* const block = blocks_.data() + thread * block_stride;
    Strip packed{};
    while (const std::optional<Strip> strip = schedule_->next(thread)) {
      if (strip->depths != packed.depths || strip->columns != packed.columns) {
        packed = *strip;
        pack_b(packed.depths, packed.columns, block);
      }
      multiply_strip(strip->rows, strip->depths, strip->columns, block);
    }
  }

  Operands<Real> operands_;
  std::size_t a_stride_;
  std::unique_ptr<Schedule> schedule_;
  cpu::Buffer<Real> blocks_;
};

}  // namespace benchd::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
