#pragma once

#include <cstdint>
#include <vector>

#include "kernels/workloads/mixbench/problem.h"

namespace benchd::mixbench {

// The buffer repeats this many random tiles, so the reference covers every element at the cost of
// these. It is a prime, so that no stride of a kernel falls in step with it.
inline constexpr std::size_t pattern_tiles = 61;

// The bits of pattern_tiles tiles: reals in [-1, 1], or any integers.
std::vector<std::uint32_t> make_pattern(Precision precision, std::uint64_t seed);

// Whether a multiply-add rounds once, or its product as well, as on a device that cannot fuse them.
enum class Rounding : std::uint8_t { fused, separate };

std::uint32_t reference_checksum(Precision precision, const std::vector<std::uint32_t>& pattern,
                                 const Traversal& traversal, Rounding rounding);

}  // namespace benchd::mixbench
