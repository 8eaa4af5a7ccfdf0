#pragma once

#include <cstdint>

#include "kernels/workloads/gemm/trial.h"

// bf16 on a CPU's matrix unit.
namespace benchd::gemm {

// A square of C, and how much of k a step takes: two of the unit's tiles each way.
inline constexpr std::size_t amx_side = 32;
// For a square's sums: a line more than they need, or their rows would collide in the cache.
inline constexpr std::size_t amx_sums_room = amx_side * amx_side + 16;

// A step of A is its 32 x 32 entries, row by row. One of B is 16 columns and then the other 16,
// each as 16 pairs of rows whose entries alternate.
struct AmxSquare {
  // The first steps may read A where it lies, and `a` then has only the others.
  const std::uint16_t* unpacked_a;
  std::size_t unpacked_stride;
  std::size_t unpacked_steps;
  const std::uint16_t* a;
  const std::uint16_t* b;
  std::size_t steps;
  // What lies within C. Of A, the lower tile is read only if it has some of these rows.
  std::size_t rows;
  std::size_t columns;
  // 32 x 32, which it adds to or overwrites.
  float* sums;
  bool adds;
};

// The sums of squares that lie side by side in C, and one after another in memory.
struct AmxRun {
  const float* sums;
  std::size_t rows;
  std::size_t columns;
  std::uint16_t* c;
  std::size_t c_stride;
};

// The part that needs the instructions, so that the rest can be tested without them.
struct AmxUnit {
  // A thread multiplies only within this.
  void (*with_tiles)(const std::function<void()>& work);
  void (*multiply)(const AmxSquare&);
  void (*round)(const AmxRun&);
};

// It needs cpu::has_amx().
AmxUnit real_amx_unit();

std::vector<Path> amx_paths(const AmxUnit& unit, const Operands<std::uint16_t>& operands,
                            int threads);

}  // namespace benchd::gemm
