#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace benchd {

// CUDA's sources include this, so it keeps to C++17.

// Each workload offers some of these. tf32 is stored as fp32, fp8 is E4M3, and int8 is signed.
enum class Precision : std::uint8_t { fp8, int8, fp16, bf16, tf32, fp32, fp64, int32 };

constexpr std::size_t element_bytes(Precision precision) {
  if (precision == Precision::fp8 || precision == Precision::int8) {
    return 1;
  }
  if (precision == Precision::fp16 || precision == Precision::bf16) {
    return 2;
  }
  return precision == Precision::fp64 ? 8 : 4;
}

// For counts that are not negative. Both work in the type of their first argument.

template <typename Count>
constexpr Count divide_up(Count total, std::common_type_t<Count> part) {
  return (total + part - 1) / part;
}

template <typename Count>
constexpr Count round_up(Count total, std::common_type_t<Count> multiple) {
  return divide_up(total, multiple) * multiple;
}

}  // namespace benchd
