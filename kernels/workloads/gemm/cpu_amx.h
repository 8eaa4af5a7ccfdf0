#pragma once

#include <cstdint>

#include "kernels/workloads/gemm/trial.h"

// bf16 on a CPU's matrix unit.
namespace benchd::gemm {

// A square of C, and how much of k a step takes: two of the unit's tiles each way.
inline constexpr std::size_t amx_side = 32;

// A step of A is its 32 x 32 entries, row by row. One of B is 16 columns and then the other 16,
// each as 16 pairs of rows whose entries alternate.
struct AmxSquare {
  const std::uint16_t* a;
  const std::uint16_t* b;
  std::size_t steps;
  // 32 x 32, which it adds to or overwrites.
  float* sums;
  bool adds;
  // Unless this is null, so many rows and columns of the sums are then rounded into it.
  std::uint16_t* c;
  std::size_t c_stride;
  std::size_t rows;
  std::size_t columns;
};

// The part that needs the instructions, so that the rest can be tested without them.
struct AmxUnit {
  // Whatever it returns lives while the calling thread multiplies.
  std::shared_ptr<void> (*claim)();
  void (*multiply)(const AmxSquare&);
};

// It needs cpu::has_amx().
AmxUnit real_amx_unit();

std::vector<Path> amx_paths(const AmxUnit& unit, const Operands<std::uint16_t>& operands,
                            int threads);

}  // namespace benchd::gemm
