#pragma once

#include <cstdint>
#include <span>

#include "kernels/workloads/burn/problem.h"

namespace benchd::burn {

// One thread's operands and result.
struct alignas(64) Bench {
  // NOLINTBEGIN(modernize-avoid-c-arrays): Highway's targets cannot inline std::array everywhere
  std::byte a[a_rows * row_bytes];
  // Side by side, in groups of at least four bytes.
  std::byte b[b_rows * row_bytes];
  std::uint32_t sums[2 * a_rows * b_rows];
  // NOLINTEND(modernize-avoid-c-arrays)
};

// One product in int32, fp32, fp64 or the special functions.
void multiply_on_cpu(Unit unit, Bench& bench);
std::uint64_t fingerprint_on_cpu(std::span<const std::uint32_t> words);

#ifdef __x86_64__
// In bf16 by AVX-512, or in matrix-bf16 or matrix-int8 by AMX, whose tiles must be set up.
void multiply_on_x86(Unit unit, Bench& bench);
#endif

}  // namespace benchd::burn
