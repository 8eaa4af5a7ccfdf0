// The instructions that Highway does not wrap.

#include "kernels/workloads/burn/cpu_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <cstring>

#include "kernels/backends/cpu/matrix_units.h"

namespace benchd::burn {
namespace {

// Of a row of Bench::b, and of the sums.
constexpr std::size_t line_bytes = 4 * b_rows;

[[BENCHD_AVX512_DOT]] void multiply_pairs(Bench& bench) {
  for (std::size_t row = 0; row < a_rows; ++row) {
    for (std::size_t column = 0; column < b_rows; column += 16) {
      __m512 sum = _mm512_setzero_ps();
      for (std::size_t k = 0; k < row_bytes / 4; ++k) {
        int pair = 0;
        std::memcpy(&pair, &bench.a[row * row_bytes + 4 * k], sizeof(pair));
        sum = _mm512_dpbf16_ps(
            sum, reinterpret_cast<__m512bh>(_mm512_set1_epi32(pair)),
            reinterpret_cast<__m512bh>(_mm512_load_si512(&bench.b[k * line_bytes + 4 * column])));
      }
      _mm512_store_ps(&bench.sums[row * b_rows + column], sum);
    }
  }
}

// Tiles 0 to 3 hold 32 x 32 sums, 4 and 5 the rows of A, and 6 and 7 the columns of B.
[[BENCHD_AMX]] void multiply_amx_block(bool is_int8, const std::byte* a, const std::byte* b,
                                       std::uint32_t* sums) {
  constexpr std::size_t side = cpu::amx_rows;
  _tile_zero(0);
  _tile_zero(1);
  _tile_zero(2);
  _tile_zero(3);
  for (std::size_t k = 0; k < row_bytes; k += cpu::amx_row_bytes) {
    _tile_loadd(4, a + k, row_bytes);
    _tile_loadd(5, a + side * row_bytes + k, row_bytes);
    _tile_loadd(6, b + k / 4 * line_bytes, line_bytes);
    _tile_loadd(7, b + k / 4 * line_bytes + cpu::amx_row_bytes, line_bytes);
    for (unsigned pass = 0; pass < usual_passes; ++pass) {
      if (is_int8) {
        _tile_dpbssd(0, 4, 6);
        _tile_dpbssd(1, 4, 7);
        _tile_dpbssd(2, 5, 6);
        _tile_dpbssd(3, 5, 7);
      } else {
        _tile_dpbf16ps(0, 4, 6);
        _tile_dpbf16ps(1, 4, 7);
        _tile_dpbf16ps(2, 5, 6);
        _tile_dpbf16ps(3, 5, 7);
      }
    }
  }
  _tile_stored(0, sums, line_bytes);
  _tile_stored(1, sums + side, line_bytes);
  _tile_stored(2, sums + side * b_rows, line_bytes);
  _tile_stored(3, sums + side * b_rows + side, line_bytes);
}

}  // namespace

void multiply_on_x86(Unit unit, Bench& bench) {
  if (unit == Unit::bf16) {
    multiply_pairs(bench);
    return;
  }
  for (std::size_t row = 0; row < a_rows; row += 2 * cpu::amx_rows) {
    for (std::size_t column = 0; column < b_rows; column += 2 * cpu::amx_rows) {
      multiply_amx_block(unit == Unit::matrix_int8, &bench.a[row * row_bytes], &bench.b[4 * column],
                         &bench.sums[row * b_rows + column]);
    }
  }
}

}  // namespace benchd::burn
#endif
