// Every unit is given the same small product: A times the transpose of B, summed over a few passes.
// A core works it out many times in a launch, and adds up the squares of all the 32-bit words of
// all the results. That fingerprint does not depend on which lane holds which sum, and any one
// wrong word changes it.

#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/harness/base/matrix_formats.h"

// The tests compile the kernels once more with faults here. It is given a word of each result.
#ifndef BURN_TAP
#define BURN_TAP(unit, core, repetition, word)
#endif

namespace benchd::burn {

// The operands are the rows of A and then those of B.
inline constexpr std::size_t a_rows = 64;
inline constexpr std::size_t b_rows = 128;
inline constexpr std::size_t row_bytes = 128;
inline constexpr std::size_t operand_bytes = (a_rows + b_rows) * row_bytes;

// `special` sums roots, quotients and the like. The matrix units are in MatrixFormat's order.
enum class Unit : std::uint8_t {
  int32,
  fp16,
  bf16,
  fp32,
  fp64,
  special,
  matrix_fp64,
  matrix_tf32,
  matrix_fp16,
  matrix_bf16,
  matrix_fp8,
  matrix_int8
};

inline constexpr std::size_t unit_count = 12;

template <Unit unit>
inline constexpr auto matrix_format_of =
    static_cast<MatrixFormat>(static_cast<int>(unit) - static_cast<int>(Unit::matrix_fp64));

constexpr Unit matrix_unit(MatrixFormat format) {
  return static_cast<Unit>(static_cast<int>(Unit::matrix_fp64) + static_cast<int>(format));
}

// The 16-bit vector units make one pass, since they sum in their own few bits.
inline constexpr unsigned usual_passes = 8;

inline constexpr std::uint32_t unknown_core = ~std::uint32_t{0};

// What one core, or one block on it, gives for a launch. Every bit is set until then.
struct Mark {
  std::uint64_t fingerprint;
  std::uint32_t core;
  std::uint32_t unused;
};

}  // namespace benchd::burn
