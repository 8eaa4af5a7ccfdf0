// Each thread has blocks of C, and packs what they need of B into the unit's tiles. A step needs
// 4 KiB for 64 cycles of arithmetic, more than the second-level cache gives, so a strip of A stays
// in the first level while the block's strips of B pass by. The unit can read that strip where it
// lies; packing it pays only if it is used often, and its rows are unaligned or collide.

#include "kernels/workloads/gemm/cpu_amx.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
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
constexpr std::size_t half_side = amx_side / 2;

// Every CPU with AMX has AVX-512, but the tests pack on any.
#ifdef __x86_64__
#define BENCHD_WIDEST_VECTORS gnu::target_clones("arch=x86-64-v4", "default")
#else
#define BENCHD_WIDEST_VECTORS
#endif

// Sizes in squares. With several `parts`, each is a stretch of k.
struct AmxBlock {
  std::size_t down;
  std::size_t across;
  std::size_t steps;
  bool packs_a = true;
  std::size_t parts = 1;
};

AmxBlock squares_of(const Shape& shape) {
  return {divide_up(shape.m, amx_side), divide_up(shape.n, amx_side), divide_up(shape.k, amx_side)};
}

using Row = std::uint16_t __attribute__((vector_size(cpu::amx_row_bytes)));

// With zeros after the line's `length`. Lines follow each other up to `end`.
[[gnu::always_inline]] inline void read_row(const std::uint16_t* from, std::size_t length,
                                            const std::uint16_t* end, Row& row) {
  constexpr Row places{0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                       16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
  if (end - from >= std::ptrdiff_t{amx_side}) [[likely]] {
    std::memcpy(&row, from, sizeof(row));
  } else {
    Row rest{};
    std::memcpy(&rest, from, (end - from) * sizeof(*from));
    row = rest;
  }
  if (length < amx_side) {
    row = places < static_cast<std::uint16_t>(length) ? row : Row{};
  }
}

// Both write in order, since squares are so far apart that they would collide in the cache.
// Rows outside A are left as they are: their sums are never stored.
[[BENCHD_WIDEST_VECTORS]] void pack_a(const Operands<std::uint16_t>& operands, std::size_t strip,
                                      Range steps, std::uint16_t* packed) {
  const auto [m, n, k] = operands.shape;
  const std::uint16_t* const first = operands.a + strip * amx_side * k;
  const std::uint16_t* const end = operands.a + m * k;
  const std::size_t rows = std::min(amx_side, m - strip * amx_side);
  for (std::size_t p = steps.begin * amx_side; p < steps.end * amx_side; p += amx_side) {
    for (std::size_t i = 0; i < rows; ++i) {
      Row row;
      read_row(first + i * k + p, k - p, end, row);
      std::memcpy(packed + i * amx_side, &row, sizeof(row));
    }
    packed += square_entries;
  }
}

[[BENCHD_WIDEST_VECTORS]] void pack_b(const Operands<std::uint16_t>& operands, Range strips,
                                      Range steps, std::uint16_t* packed) {
  const auto [m, n, k] = operands.shape;
  const std::uint16_t* const b = operands.b;
  const std::uint16_t* const end = b + k * n;
  for (std::size_t step = steps.begin; step < steps.end; ++step) {
    for (std::size_t strip = strips.begin; strip < strips.end; ++strip) {
      const std::size_t j = strip * amx_side;
      std::uint16_t* to =
          packed + ((strip - strips.begin) * steps.size() + step - steps.begin) * square_entries;
      for (std::size_t p = step * amx_side; p < (step + 1) * amx_side; p += 2, to += amx_side) {
        const std::uint16_t* coming = b + std::min(p + amx_side, k - 1) * n + j;
        __builtin_prefetch(coming, 0, 2);
        __builtin_prefetch(coming + n, 0, 2);
        Row even{};
        Row odd{};
        if (p < k) {
          read_row(b + p * n + j, n - j, end, even);
        }
        if (p + 1 < k) {
          read_row(b + (p + 1) * n + j, n - j, end, odd);
        }
        const Row left = __builtin_shufflevector(even, odd, 0, 32, 1, 33, 2, 34, 3, 35, 4, 36, 5,
                                                 37, 6, 38, 7, 39, 8, 40, 9, 41, 10, 42, 11, 43, 12,
                                                 44, 13, 45, 14, 46, 15, 47);
        const Row right = __builtin_shufflevector(even, odd, 16, 48, 17, 49, 18, 50, 19, 51, 20, 52,
                                                  21, 53, 22, 54, 23, 55, 24, 56, 25, 57, 26, 58,
                                                  27, 59, 28, 60, 29, 61, 30, 62, 31, 63);
        std::memcpy(to, &left, sizeof(left));
        std::memcpy(to + square_entries / 2, &right, sizeof(right));
      }
    }
  }
}

class AmxProduct {
 public:
  AmxProduct(const AmxUnit& unit, const Operands<std::uint16_t>& operands, int threads,
             const AmxBlock& block)
      : unit_(unit),
        operands_(operands),
        threads_(threads),
        whole_(squares_of(operands.shape)),
        block_(block),
        packed_stride_((1 + block.across) * block.steps * square_entries),
        sums_stride_((keeps_sums() ? block.down : 1) * block.across * amx_sums_room),
        packed_(threads * packed_stride_),
        sums_(threads * sums_stride_) {}

  void multiply() const {
    const std::size_t team = threads_;
    if (block_.parts > 1) {
      const std::size_t squares = whole_.down * whole_.across;
      on_each_thread([&](std::size_t part) {
        multiply_block(0, 0, {whole_.steps * part / team, whole_.steps * (part + 1) / team}, part);
      });
      share_out(squares > 2 ? threads_ : 1, squares,
                [&](std::size_t square) { add_parts(square); });
      return;
    }
    const std::size_t blocks_down = divide_up(whole_.down, block_.down);
    const std::size_t blocks = blocks_down * divide_up(whole_.across, block_.across);
    // A thread that always has the same blocks finds them in its cache. In a long product, which
    // does not fit there, it is worth more to let the faster cores take more.
    const bool is_long = whole_.down * whole_.across * whole_.steps > team << 14U;
    std::atomic<std::size_t> untaken = team;
    on_each_thread([&](std::size_t thread) {
      for (std::size_t i = thread; i < blocks; i = is_long ? untaken++ : i + team) {
        multiply_block(i % blocks_down * block_.down, i / blocks_down * block_.across,
                       {0, whole_.steps}, thread);
      }
    });
  }

 private:
  // Otherwise one strip's room serves for all.
  [[nodiscard]] bool keeps_sums() const { return block_.steps < whole_.steps || block_.parts > 1; }

  template <typename Work>
  void on_each_thread(const Work& work) const {
    share_out(threads_, threads_,
              [&](std::size_t thread) { unit_.with_tiles([&] { work(thread); }); });
  }

  void round_into_c(const float* sums, std::size_t i, Range strips) const {
    const auto [m, n, k] = operands_.shape;
    unit_.round({.sums = sums,
                 .rows = std::min(amx_side, m - i * amx_side),
                 .columns = std::min(strips.size() * amx_side, n - strips.begin * amx_side),
                 .c = operands_.c + (i * n + strips.begin) * amx_side,
                 .c_stride = n});
  }

  void multiply_block(std::size_t top, std::size_t left, Range all_steps,
                      std::size_t thread) const {
    const auto [m, n, k] = operands_.shape;
    const Range strips{left, std::min(left + block_.across, whole_.across)};
    std::uint16_t* const a = &packed_[thread * packed_stride_];
    std::uint16_t* const b = a + block_.steps * square_entries;
    for (std::size_t first = all_steps.begin; first < all_steps.end; first += block_.steps) {
      const Range steps{first, std::min(first + block_.steps, all_steps.end)};
      pack_b(operands_, strips, steps, b);
      AmxSquare square{
          .unpacked_stride = k, .a = a, .steps = steps.size(), .adds = first > all_steps.begin};
      float* sums = &sums_[thread * sums_stride_];
      for (std::size_t i = top; i < std::min(top + block_.down, whole_.down); ++i) {
        square.rows = std::min(amx_side, m - i * amx_side);
        // Tiles that reach outside A are always packed.
        const bool packs = block_.packs_a || square.rows % half_side > 0;
        square.unpacked_a = operands_.a + (i * k + first) * amx_side;
        square.unpacked_steps = packs ? 0 : std::min(steps.end, k / amx_side) - first;
        pack_a(operands_, i, {first + square.unpacked_steps, steps.end}, a);
        for (std::size_t j = left; j < strips.end; ++j) {
          square.b = b + (j - left) * steps.size() * square_entries;
          square.columns = std::min(amx_side, n - j * amx_side);
          square.sums = sums + (j - left) * amx_sums_room;
          unit_.multiply(square);
        }
        // In long rows. Where k is short, a square at a time takes three times as long.
        if (steps.end == whole_.steps && block_.parts == 1) {
          round_into_c(sums, i, strips);
        }
        sums += keeps_sums() ? strips.size() * amx_sums_room : 0;
      }
    }
  }

  void add_parts(std::size_t index) const {
    const std::size_t i = index / whole_.across;
    const std::size_t j = index % whole_.across;
    float* const sums = &sums_[index * amx_sums_room];
    const std::size_t entries = std::min(amx_side, operands_.shape.m - i * amx_side) * amx_side;
    for (std::size_t part = 1; part < block_.parts; ++part) {
      std::transform(sums, sums + entries, sums + part * sums_stride_, sums, std::plus());
    }
    round_into_c(sums, i, {j, j + 1});
  }

  AmxUnit unit_;
  Operands<std::uint16_t> operands_;
  int threads_;
  AmxBlock whole_;
  AmxBlock block_;
  std::size_t packed_stride_;
  std::size_t sums_stride_;
  cpu::Buffer<std::uint16_t> packed_;
  cpu::Buffer<float> sums_;
};

// NOLINTBEGIN(portability-simd-intrinsics): Highway has none of these
#ifdef __x86_64__

[[BENCHD_AMX]] void round_run(const AmxRun& run) {
  const auto [sums, rows, columns, c, c_stride] = run;
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; j += amx_side) {
      const float* from = sums + j / amx_side * amx_sums_room + i * amx_side;
      const auto within =
          static_cast<__mmask32>((std::uint64_t{1} << std::min(columns - j, amx_side)) - 1);
      _mm512_mask_storeu_epi16(
          c + i * c_stride + j, within,
          __m512i(_mm512_cvtne2ps_pbh(_mm512_load_ps(from + half_side), _mm512_load_ps(from))));
    }
  }
}

// The tiles' numbers are part of each instruction: 0 to 3 hold sums, 4 and 5 A, and 6 and 7 B.
template <bool IsTall, bool IsWide>
[[BENCHD_AMX]] void multiply_tiles(const AmxSquare& square) {
  constexpr std::size_t half = square_entries / 2;
  constexpr std::size_t stride = amx_side * sizeof(float);
  float* const sums = square.sums;
  if (square.adds) {
    _tile_loadd(0, sums, stride);
    _tile_loadd(1, sums + half_side, stride);
    _tile_loadd(2, sums + half, stride);
    _tile_loadd(3, sums + half + half_side, stride);
  } else {
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
  }
  const std::uint16_t* b = square.b;
  for (std::size_t step = 0; step < square.steps; ++step, b += square_entries) {
    const bool is_packed = step >= square.unpacked_steps;
    const std::size_t a_stride = is_packed ? amx_side : square.unpacked_stride;
    const std::uint16_t* a = is_packed ? square.a + (step - square.unpacked_steps) * square_entries
                                       : square.unpacked_a + step * amx_side;
    _tile_loadd(4, a, a_stride * sizeof(*a));
    _tile_stream_loadd(6, b, cpu::amx_row_bytes);
    _tile_dpbf16ps(0, 4, 6);
    if constexpr (IsWide) {
      _tile_stream_loadd(7, b + half, cpu::amx_row_bytes);
      _tile_dpbf16ps(1, 4, 7);
    }
    if constexpr (IsTall) {
      _tile_loadd(5, a + half_side * a_stride, a_stride * sizeof(*a));
      _tile_dpbf16ps(2, 5, 6);
    }
    if constexpr (IsTall && IsWide) {
      _tile_dpbf16ps(3, 5, 7);
    }
  }
  _tile_stored(0, sums, stride);
  if constexpr (IsWide) {
    _tile_stored(1, sums + half_side, stride);
  }
  if constexpr (IsTall) {
    _tile_stored(2, sums + half, stride);
  }
  if constexpr (IsTall && IsWide) {
    _tile_stored(3, sums + half + half_side, stride);
  }
}

void multiply_square(const AmxSquare& square) {
  const bool is_wide = square.columns > half_side;
  if (square.rows > half_side) {
    is_wide ? multiply_tiles<true, true>(square) : multiply_tiles<true, false>(square);
  } else {
    is_wide ? multiply_tiles<false, true>(square) : multiply_tiles<false, false>(square);
  }
}

#endif
// NOLINTEND(portability-simd-intrinsics)

// The block within `limit` that leaves the busiest thread the least to do.
AmxBlock fitted(const AmxBlock& limit, const Shape& shape, std::size_t threads) {
  const AmxBlock whole = squares_of(shape);
  AmxBlock best{1, 1, even_piece(whole.steps, limit.steps, 1), limit.packs_a};
  // In steps of the unit. The ends of a block's rows of C share their lines with other threads.
  const auto cost = [&](std::size_t rows, std::size_t columns) {
    const std::size_t step = rows * columns + 3 * columns + (limit.packs_a ? 3 : 2) * rows;
    const std::size_t storing = rows * (6 * columns + (columns < whole.across ? 30 : 0));
    return divide_up(divide_up(whole.down, rows) * divide_up(whole.across, columns), threads) *
           (whole.steps * step + storing);
  };
  for (std::size_t rows = 1; rows <= std::min(limit.down, whole.down); ++rows) {
    for (std::size_t columns = 1; columns <= std::min(limit.across, whole.across); ++columns) {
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
  return {[](const std::function<void()>& work) {
            const cpu::AmxTiles tiles;
            work();
          },
          multiply_square, round_run};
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
        fmt::format("amx {}x{}x{}{}, threads {}{}", block.down * amx_side, block.across * amx_side,
                    block.steps * amx_side, block.packs_a ? "" : ", A in place", team,
                    block.parts > 1 ? " along k" : ""),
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
    for (const bool packs_a : {false, true}) {
      if (parts > 1 && whole.down * whole.across <= most_split_squares &&
          whole.steps >= 2 * parts) {
        add({whole.down, whole.across,
             std::min<std::size_t>(16, divide_up<std::size_t>(256, whole.across)), packs_a, parts},
            team);
      }
    }
    // A block of B takes up to 1 MiB, and sums that wait for the rest of k up to 2.
    for (const std::size_t steps : {16, 64, 32, 128, 8}) {
      const std::size_t across = 512 / std::max<std::size_t>(8, std::min(steps, whole.steps));
      const auto kept = std::min<std::size_t>({across, 16, whole.across});
      for (const bool packs_a : {true, false}) {
        add(fitted(steps >= whole.steps ? AmxBlock{256, across, steps, packs_a}
                                        : AmxBlock{512 / kept, kept, steps, packs_a},
                   operands.shape, parts),
            team);
      }
    }
    add(fitted({4, 2, 16}, operands.shape, parts), team);
  }
  return paths;
}

}  // namespace benchd::gemm
