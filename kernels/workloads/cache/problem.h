#pragma once

#include <cstddef>
#include <cstdint>

// CUDA's sources include this, so it keeps to C++17.
namespace benchd::cache {

inline constexpr std::size_t vector_bytes = 16;
// Every buffer and every window is a whole number of these.
inline constexpr std::size_t grain_bytes = 512;
// What every GPU lets a block have.
inline constexpr std::size_t most_shared_bytes = 32 << 10;

// Each reader goes round and round its own window of the buffer, and adds up the words. All
// lengths are in vectors.
struct Reading {
  std::uint32_t readers;
  std::uint32_t buffer;
  std::uint32_t window;
  // From the start of one window to that of the next; the last ones are pushed back to fit.
  std::uint32_t spacing;
  // How much each reads.
  std::uint32_t count;
  // Its loads go past the first cache.
  bool skips_first_cache = false;
};

// A CPU's threads divide the buffer between them.
Reading reading_on_cpu(std::size_t bytes, std::size_t readers);
// A GPU's multiprocessors each read all of a buffer that one first cache might hold. They divide a
// larger one, since loads of the same line are merged on their way to the second cache; and they
// skip the first caches, which together would hide it. `count` is a multiple of `step`.
Reading reading_on_gpu(std::size_t bytes, std::size_t readers, std::size_t step);

// One thread loads the word at `start`, then the word at the index that it found there, and so on.
// It adds all that it loads to `checksum`.
struct Chase {
  std::uint32_t start;
  std::uint32_t loads;
  std::uint32_t checksum;
};

// Each kernel's loop is unrolled so often, and `loads` is a multiple.
inline constexpr std::uint32_t chase_step = 16;

}  // namespace benchd::cache
