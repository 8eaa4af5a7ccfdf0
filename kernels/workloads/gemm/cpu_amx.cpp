// Threads take blocks of C in turn, and each packs what it needs into the unit's tiles. A step
// needs 4 KiB for 64 cycles of arithmetic, more than the second-level cache gives, so a strip of A
// stays in the first level while the block's strips of B pass by.

#include "kernels/workloads/gemm/cpu_amx.h"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/backends/cpu/buffer.h"
#include "kernels/backends/cpu/matrix_units.h"
#include "kernels/workloads/gemm/cpu_blocking.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace benchd::gemm {
namespace {

constexpr std::size_t square_entries = amx_side * amx_side;

// Sizes in squares. With several `parts`, each is a stretch of k.
struct AmxBlock {
  std::size_t down;
  std::size_t across;
  std::size_t steps;
  std::size_t parts = 1;
};

AmxBlock squares_of(const Shape& shape) {
  return {divide_up(shape.m, amx_side), divide_up(shape.n, amx_side), divide_up(shape.k, amx_side)};
}

class AmxProduct {
 public:
  AmxProduct(const AmxUnit& unit, const Operands<std::uint16_t>& operands, int threads,
             const AmxBlock& block)
      : unit_(unit),
        operands_(operands),
        is_shared_(threads > 1),
        whole_(squares_of(operands.shape)),
        block_(block),
        packed_stride_((1 + block.across) * block.steps * square_entries),
        sums_stride_((keeps_sums() ? block.down * block.across : 1) * square_entries),
        packed_(omp_get_max_threads() * packed_stride_),
        sums_(std::max<std::size_t>(omp_get_max_threads(), block.parts) * sums_stride_) {}

  void multiply() const {
    const std::size_t blocks_down = divide_up(whole_.down, block_.down);
    const std::size_t blocks = blocks_down * divide_up(whole_.across, block_.across);
    const std::size_t parts = block_.parts;
#pragma omp parallel if (is_shared_)
    {
      const std::shared_ptr<void> claim = unit_.claim();
      if (parts == 1) {
#pragma omp for schedule(dynamic) nowait
        for (std::size_t i = 0; i < blocks; ++i) {
          multiply_block(i % blocks_down * block_.down, i / blocks_down * block_.across,
                         {0, whole_.steps}, omp_get_thread_num());
        }
      } else {
#pragma omp for schedule(static)
        for (std::size_t part = 0; part < parts; ++part) {
          multiply_block(0, 0, {whole_.steps * part / parts, whole_.steps * (part + 1) / parts},
                         part);
        }
#pragma omp for schedule(static) nowait
        for (std::size_t square = 0; square < whole_.down * whole_.across; ++square) {
          add_parts(square);
        }
      }
    }
  }

 private:
  using Row = std::array<std::uint16_t, amx_side>;

  // Otherwise one square's room serves for all, and stays in the first-level cache.
  [[nodiscard]] bool keeps_sums() const { return block_.steps < whole_.steps || block_.parts > 1; }

  // With zeros outside the matrix.
  static void read_row(const std::uint16_t* matrix, std::size_t rows, std::size_t columns,
                       std::size_t row, std::size_t column, Row& entries) {
    if (row < rows && column + amx_side <= columns) [[likely]] {
      std::memcpy(entries.data(), matrix + row * columns + column, sizeof(entries));
      return;
    }
    entries = {};
    if (row < rows) {
      std::copy_n(matrix + row * columns + column, columns - column, entries.begin());
    }
  }

  // Both write in order, since squares are so far apart that they would collide in the cache.
  // Rows outside A are left as they are: their sums are never stored.
  void pack_a(std::size_t strip, Range steps, std::uint16_t* packed) const {
    const auto [m, n, k] = operands_.shape;
    const std::size_t rows = std::min(amx_side, m - strip * amx_side);
    Row* to = reinterpret_cast<Row*>(packed);
    for (std::size_t step = steps.begin; step < steps.end; ++step, to += amx_side) {
      for (std::size_t row = 0; row < rows; ++row) {
        read_row(operands_.a, m, k, strip * amx_side + row, step * amx_side, to[row]);
      }
    }
  }

  void pack_b(Range strips, Range steps, std::uint16_t* packed) const {
    constexpr std::size_t half = amx_side / 2;
    const auto [m, n, k] = operands_.shape;
    for (std::size_t step = steps.begin; step < steps.end; ++step) {
      for (std::size_t strip = strips.begin; strip < strips.end; ++strip) {
        Row* const to = reinterpret_cast<Row*>(packed) +
                        ((strip - strips.begin) * steps.size() + step - steps.begin) * amx_side;
        for (std::size_t pair = 0; pair < half; ++pair) {
          const std::size_t p = step * amx_side + 2 * pair;
          const std::uint16_t* coming =
              operands_.b + std::min(p + amx_side, k - 1) * n + strip * amx_side;
          __builtin_prefetch(coming, 0, 2);
          __builtin_prefetch(coming + n, 0, 2);
          Row even;
          Row odd;
          read_row(operands_.b, k, n, p, strip * amx_side, even);
          read_row(operands_.b, k, n, p + 1, strip * amx_side, odd);
          for (std::size_t j = 0; j < half; ++j) {
            to[pair][2 * j] = even[j];
            to[pair][2 * j + 1] = odd[j];
            to[half + pair][2 * j] = even[half + j];
            to[half + pair][2 * j + 1] = odd[half + j];
          }
        }
      }
    }
  }

  void finish_into_c(AmxSquare& square, std::size_t i, std::size_t j) const {
    const auto [m, n, k] = operands_.shape;
    square.c = operands_.c + (i * n + j) * amx_side;
    square.c_stride = n;
    square.rows = std::min(amx_side, m - i * amx_side);
    square.columns = std::min(amx_side, n - j * amx_side);
  }

  void multiply_block(std::size_t top, std::size_t left, Range all_steps, std::size_t owner) const {
    const Range strips{left, std::min(left + block_.across, whole_.across)};
    std::uint16_t* const a = &packed_[omp_get_thread_num() * packed_stride_];
    std::uint16_t* const b = a + block_.steps * square_entries;
    for (std::size_t first = all_steps.begin; first < all_steps.end; first += block_.steps) {
      const Range steps{first, std::min(first + block_.steps, all_steps.end)};
      pack_b(strips, steps, b);
      AmxSquare square{.a = a,
                       .steps = steps.size(),
                       .sums = &sums_[owner * sums_stride_],
                       .adds = first > all_steps.begin};
      for (std::size_t i = top; i < std::min(top + block_.down, whole_.down); ++i) {
        pack_a(i, steps, a);
        for (std::size_t j = strips.begin; j < strips.end; ++j) {
          square.b = b + (j - left) * steps.size() * square_entries;
          if (steps.end == whole_.steps && block_.parts == 1) {
            finish_into_c(square, i, j);
          }
          unit_.multiply(square);
          square.sums += keeps_sums() ? square_entries : 0;
        }
      }
    }
  }

  void add_parts(std::size_t index) const {
    AmxSquare square{.sums = &sums_[index * square_entries], .adds = true};
    for (std::size_t part = 1; part < block_.parts; ++part) {
      std::transform(square.sums, square.sums + square_entries, square.sums + part * sums_stride_,
                     square.sums, std::plus());
    }
    finish_into_c(square, index / whole_.across, index % whole_.across);
    unit_.multiply(square);
  }

  AmxUnit unit_;
  Operands<std::uint16_t> operands_;
  bool is_shared_;
  AmxBlock whole_;
  AmxBlock block_;
  std::size_t packed_stride_;
  std::size_t sums_stride_;
  cpu::Buffer<std::uint16_t> packed_;
  cpu::Buffer<float> sums_;
};

// NOLINTBEGIN(portability-simd-intrinsics): Highway has none of these
#ifdef __x86_64__

// The tiles' numbers are part of each instruction: 0 to 3 hold sums, 4 and 5 A, and 6 and 7 B.
[[BENCHD_AMX]] void multiply_square(const AmxSquare& square) {
  constexpr std::size_t half = square_entries / 2;
  constexpr std::size_t stride = amx_side * sizeof(float);
  float* const sums = square.sums;
  if (square.adds) {
    _tile_loadd(0, sums, stride);
    _tile_loadd(1, sums + cpu::amx_rows, stride);
    _tile_loadd(2, sums + half, stride);
    _tile_loadd(3, sums + half + cpu::amx_rows, stride);
  } else {
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
  }
  const std::uint16_t* a = square.a;
  const std::uint16_t* b = square.b;
  for (std::size_t step = 0; step < square.steps;
       ++step, a += square_entries, b += square_entries) {
    _tile_loadd(4, a, cpu::amx_row_bytes);
    _tile_stream_loadd(6, b, cpu::amx_row_bytes);
    _tile_dpbf16ps(0, 4, 6);
    _tile_stream_loadd(7, b + half, cpu::amx_row_bytes);
    _tile_dpbf16ps(1, 4, 7);
    _tile_loadd(5, a + half, cpu::amx_row_bytes);
    _tile_dpbf16ps(2, 5, 6);
    _tile_dpbf16ps(3, 5, 7);
  }
  _tile_stored(0, sums, stride);
  _tile_stored(1, sums + cpu::amx_rows, stride);
  _tile_stored(2, sums + half, stride);
  _tile_stored(3, sums + half + cpu::amx_rows, stride);
  const auto within = static_cast<__mmask32>((std::uint64_t{1} << square.columns) - 1);
  for (std::size_t row = 0; square.c != nullptr && row < square.rows; ++row) {
    const float* from = sums + row * amx_side;
    _mm512_mask_storeu_epi16(
        square.c + row * square.c_stride, within,
        __m512i(_mm512_cvtne2ps_pbh(_mm512_load_ps(from + cpu::amx_rows), _mm512_load_ps(from))));
  }
}

#endif
// NOLINTEND(portability-simd-intrinsics)

// The largest block within `limit` of which every thread gets the same number, or nearly.
AmxBlock fitted(AmxBlock limit, const Shape& shape, std::size_t threads) {
  const std::size_t down = divide_up(shape.m, amx_side);
  const std::size_t across = divide_up(shape.n, amx_side);
  AmxBlock best{1, 1, even_piece(divide_up(shape.k, amx_side), limit.steps, 1)};
  const auto cost = [&](std::size_t rows, std::size_t columns) {
    // Packing a strip takes about as long as three squares.
    return divide_up(divide_up(down, rows) * divide_up(across, columns), threads) *
           (rows * columns + 3 * (rows + columns));
  };
  for (std::size_t rows = 1; rows <= limit.down; ++rows) {
    for (std::size_t columns = 1; columns <= limit.across; ++columns) {
      if (cost(rows, columns) < cost(best.down, best.across)) {
        best.down = rows;
        best.across = columns;
      }
    }
  }
  return best;
}

}  // namespace

AmxUnit real_amx_unit() {
#ifdef __x86_64__
  return {[]() -> std::shared_ptr<void> { return std::make_shared<cpu::AmxTiles>(); },
          multiply_square};
#else
  return {};
#endif
}

std::vector<Path> amx_paths(const AmxUnit& unit, const Operands<std::uint16_t>& operands,
                            int threads) {
  constexpr std::size_t most_split_squares = 256;
  const AmxBlock whole = squares_of(operands.shape);
  std::vector<Path> paths;
  const auto add = [&](const AmxBlock& block, int team) {
    Path path{
        fmt::format("amx {}x{}x{}, threads {}{}", block.down * amx_side, block.across * amx_side,
                    block.steps * amx_side, team, block.parts > 1 ? " along k" : ""),
        [=] {
          return [product = std::make_shared<AmxProduct>(unit, operands, team, block)] {
            product->multiply();
          };
        },
        /*uses_matrix_units=*/true};
    if (std::ranges::count(paths, path.name, &Path::name) == 0) {
      paths.push_back(std::move(path));
    }
  };
  for (const int team : teams_to_try(operands.shape, threads)) {
    const auto parts = static_cast<std::size_t>(team);
    if (parts > 1 && whole.down * whole.across <= most_split_squares && whole.steps >= 4 * parts) {
      add({whole.down, whole.across,
           std::min<std::size_t>(16, divide_up<std::size_t>(256, whole.across)), parts},
          team);
    }
    for (const AmxBlock& limit : {AmxBlock{16, 16, 16}, AmxBlock{64, 8, 64}, AmxBlock{32, 16, 32},
                                  AmxBlock{128, 4, 128}, AmxBlock{8, 32, 8}, AmxBlock{4, 2, 16}}) {
      add(fitted(limit, operands.shape, parts), team);
    }
  }
  return paths;
}

}  // namespace benchd::gemm
