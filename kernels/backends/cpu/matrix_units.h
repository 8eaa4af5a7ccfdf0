#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/harness/base/matrix_formats.h"

// x86's instructions for products of matrices, which Highway does not wrap. A function that uses
// them is compiled with one of these attributes, inside `#ifdef __x86_64__`.
#define BENCHD_AMX gnu::target("avx512f,avx512bw,avx512bf16,amx-tile,amx-bf16,amx-int8")
#define BENCHD_AVX512_DOT gnu::target("avx512f,avx512bw,avx512bf16,avx512vnni")

namespace benchd::cpu {

// Both are false on other processors, and for all formats but bf16 and int8. The first also asks
// Linux to let this process use the tiles.
bool has_amx(MatrixFormat format);
// AVX-512 BF16 or VNNI.
bool has_dot_products(MatrixFormat format);

inline constexpr std::size_t amx_rows = 16;
inline constexpr std::size_t amx_row_bytes = 64;

// While it lives, the calling thread's eight tiles all have that size. It needs has_amx().
//
// A tile of A has a row of the matrix in each of its rows. In one of B, row r has the r-th four
// bytes of each of the 16 columns. GCC does not know that _tile_loadd reads memory, so whatever
// is to be loaded must be stored before this is made, or before another call that it cannot see.
class AmxTiles {
 public:
  AmxTiles();
  AmxTiles(const AmxTiles&) = delete;
  AmxTiles& operator=(const AmxTiles&) = delete;
  ~AmxTiles();
};

}  // namespace benchd::cpu
