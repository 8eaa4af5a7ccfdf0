#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/harness/base/numbers.h"

// The mixed-intensity benchmark of Konstantinidis and Cotronis, in a form that can be checked.
//
// The buffer is a row of tiles, each of four rows. Every element is iterated, the four elements of
// each column of a tile are added as (a + b) + (c + d), and the 32-bit words of all those sums are
// added as integers. That last sum is exact and does not depend on order, so however a device
// divides the work, the checksum is right to the bit or the kernel is wrong.
namespace benchd::mixbench {

inline constexpr std::size_t tile_rows = 4;
inline constexpr std::size_t row_bytes = 128;
inline constexpr std::size_t tile_bytes = tile_rows * row_bytes;

// Reals iterate v = v * v + real_addend, which stays within (-2, 2) and is chaotic, so that no
// iteration fades from the output. Even rounded to fp16 its orbits, taken together, do not repeat
// within max_iterations.
inline constexpr double real_addend = -1885.0 / 1024;
inline constexpr std::uint32_t max_iterations = 65536;
// Squares modulo 2^32 soon stand still, so integers iterate v = v * multiplier + addend, which has
// the full period.
inline constexpr std::uint32_t integer_multiplier = 0x9e3779b5;
inline constexpr std::uint32_t integer_addend = 0x7f4a7c15;

// What one launch does: it reads the whole buffer `passes` times.
struct Traversal {
  std::uint32_t tiles;
  std::uint32_t passes;
  std::uint32_t iterations;
};

}  // namespace benchd::mixbench
