// A soak's check of one output, as the CPU, CUDA, HIP and SYCL share it; OpenCL's comparison.cl
// mirrors it. One pass reads the output and its validated copy 16 bytes at a time, and leaves the
// output ready for the next launch. Memory bandwidth bounds it.

#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__CUDACC__) || defined(__HIP__)
#define BENCHD_ON_DEVICE __device__
#else
#define BENCHD_ON_DEVICE
#endif

namespace benchd::harness {

// The wrong elements of one output of one launch, and one of them.
struct Tally {
  // In halves, since not every device has atomics of 64 bits.
  std::uint32_t count_low;
  std::uint32_t count_high;
  std::uint64_t index;
  std::uint64_t expected_bits;
  std::uint64_t found_bits;
};

struct __attribute__((aligned(16), may_alias)) Piece {
  std::uint64_t low;
  std::uint64_t high;
};

// Each pointer is as Region::memory.
struct Comparison {
  void* found;
  void* expected;
  // What `found` is to hold afterwards. If it is null, every bit is set.
  void* before;
  std::size_t bytes;
  std::size_t element_bytes;
  // As in Tolerance, but in the elements' own type. If it is null, the bits must be equal.
  void* absolute;
  std::size_t span;
  float relative;
  void* tallies;
  std::size_t tally_index;

  [[nodiscard]] std::size_t pieces() const { return (bytes + sizeof(Piece) - 1) / sizeof(Piece); }
  [[nodiscard]] bool needs_fp64() const {
    return absolute != nullptr && element_bytes == sizeof(double);
  }
};

BENCHD_ON_DEVICE inline std::uint64_t element_bits(const void* elements, std::size_t index,
                                                   std::size_t element_bytes) {
  const auto* first = static_cast<const unsigned char*>(elements) + index * element_bytes;
  std::uint64_t bits = 0;
  for (std::size_t byte = 0; byte < element_bytes; ++byte) {
    bits |= std::uint64_t{first[byte]} << (8 * byte);
  }
  return bits;
}

// A NaN never is.
template <typename Real>
BENCHD_ON_DEVICE bool is_tolerated(const Comparison& c, std::size_t index) {
  const Real expected = static_cast<const Real*>(c.expected)[index];
  const Real difference = static_cast<const Real*>(c.found)[index] - expected;
  const Real allowed = c.relative * (expected < 0 ? -expected : expected) +
                       static_cast<const Real*>(c.absolute)[index < c.span ? 0 : index / c.span];
  return difference <= allowed && -difference <= allowed;
}

template <typename Real>
BENCHD_ON_DEVICE void compare_elements(const Comparison& c, std::size_t begin, std::size_t end,
                                       Tally& own) {
  const std::size_t size = c.element_bytes;
  for (std::size_t index = begin / size; index * size < end; ++index) {
    if (c.absolute != nullptr && is_tolerated<Real>(c, index)) {
      continue;
    }
    const std::uint64_t found = element_bits(c.found, index, size);
    const std::uint64_t expected = element_bits(c.expected, index, size);
    if (found != expected && own.count_low++ == 0) {
      own.index = index;
      own.expected_bits = expected;
      own.found_bits = found;
    }
  }
}

// `own` is the caller's alone. `Real` matters only with a tolerance.
template <typename Real>
BENCHD_ON_DEVICE inline void compare_piece(const Comparison& c, std::size_t piece, Tally& own) {
  const std::size_t begin = piece * sizeof(Piece);
  if (begin + sizeof(Piece) > c.bytes) {
    compare_elements<Real>(c, begin, c.bytes, own);
    for (std::size_t byte = begin; byte < c.bytes; ++byte) {
      static_cast<unsigned char*>(c.found)[byte] =
          c.before != nullptr ? static_cast<const unsigned char*>(c.before)[byte] : 0xff;
    }
    return;
  }
  const Piece found = static_cast<const Piece*>(c.found)[piece];
  const Piece expected = static_cast<const Piece*>(c.expected)[piece];
  Piece next{~std::uint64_t{0}, ~std::uint64_t{0}};
  if (c.before != nullptr) {
    next = static_cast<const Piece*>(c.before)[piece];
  }
  if (((found.low ^ expected.low) | (found.high ^ expected.high)) != 0) {
    compare_elements<Real>(c, begin, begin + sizeof(Piece), own);
  }
  static_cast<Piece*>(c.found)[piece] = next;
}

// `fetch_add` is the device's atomic one, on a std::uint32_t&.
template <typename FetchAdd>
BENCHD_ON_DEVICE void add_tally(const Comparison& c, const Tally& own, FetchAdd fetch_add) {
  if (own.count_low == 0) {
    return;
  }
  Tally& total = static_cast<Tally*>(c.tallies)[c.tally_index];
  const std::uint32_t earlier = fetch_add(total.count_low, own.count_low);
  if (earlier + own.count_low < earlier) {
    fetch_add(total.count_high, 1);
  }
  if (earlier == 0) {
    total.index = own.index;
    total.expected_bits = own.expected_bits;
    total.found_bits = own.found_bits;
  }
}

}  // namespace benchd::harness
