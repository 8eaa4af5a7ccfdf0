#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

namespace benchd::harness {

// The same values on every machine. The standard fixes this engine's output but not that of its
// distributions, so the conversions are made here.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  // In [0, 1).
  double unit() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  // In [-1, 1).
  double symmetric() { return 2 * unit() - 1; }
  // In [0, bound).
  std::size_t below(std::size_t bound) { return engine_() % bound; }

 private:
  std::mt19937_64 engine_;
};

// Different at each call, for choosing what to validate.
std::uint64_t fresh_seed();

// Which of `size` entries to validate: all of them if `wanted` allows; else the first, the last
// and a random one from each stretch between. Ascending, and different at each call.
std::vector<std::size_t> sample_indices(std::size_t size, std::size_t wanted);

}  // namespace benchd::harness
