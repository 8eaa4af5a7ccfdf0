// What a launch writes and checks, as the host, the CPU and CUDA share it; opencl.cl mirrors it.

#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/harness/measure/comparison.h"

namespace benchd::memtest {

// Blocks are multiples of this, so that no kernel has a remainder.
inline constexpr std::size_t page_bytes = std::size_t{64} << 10;

enum class Shape : std::uint8_t { plain, walking, random };

// Word i, of 64 bits, is shape(first + i * step) ^ mask.
struct Pattern {
  Shape shape;
  std::uint64_t first;
  std::uint64_t step;
  std::uint64_t mask;
};

template <Shape shape>
BENCHD_ON_DEVICE inline std::uint64_t shaped(std::uint64_t x) {
  if constexpr (shape == Shape::walking) {
    return std::uint64_t{1} << (x & 63U);
  } else if constexpr (shape == Shape::random) {
    // The step's multiples are spread well already, but for their low bits. AVX2 could not
    // multiply.
    x ^= x >> 29U;
    x += x << 17U;
    return x ^ (x >> 32U);
  } else {
    return x;
  }
}

// `invert` checks each word and writes its complement.
enum class Action : std::uint8_t { write, check, invert };

// One launch, over the first words of one block.
struct Sweep {
  Action action;
  Pattern pattern;
  bool descends;
  std::uint64_t words;
  // The place of the block's first word among all that are tested.
  std::uint64_t first_index;
};

struct WrongWord {
  std::uint64_t index;
  std::uint64_t expected;
  std::uint64_t found;
};

inline constexpr std::uint32_t listed_words = 16;

// Counts and bits are in halves, since not every device has atomics of 64 bits.
struct Tally {
  std::uint32_t count_low;
  std::uint32_t count_high;
  // Those that were wrong in any word.
  std::uint32_t bits_low;
  std::uint32_t bits_high;
  WrongWord list[listed_words];  // NOLINT(modernize-avoid-c-arrays): a GPU indexes it
};

// For a wrong word. `add` and `merge` are the device's atomic + and | on 32 bits.
template <typename Add, typename Merge>
BENCHD_ON_DEVICE void tally_word(Tally& tally, const WrongWord& word, Add add, Merge merge) {
  const std::uint64_t bits = word.expected ^ word.found;
  merge(tally.bits_low, static_cast<std::uint32_t>(bits));
  merge(tally.bits_high, static_cast<std::uint32_t>(bits >> 32U));
  const std::uint32_t before = add(tally.count_low, 1U);
  if (before == ~std::uint32_t{0}) {
    add(tally.count_high, 1U);
  } else if (before < listed_words) {
    tally.list[before] = word;
  }
}

}  // namespace benchd::memtest
