// A block takes one tile, and each thread a few pieces of 16 bytes, all of which it asks for before
// it looks at the first. Memory bandwidth bounds it.

#include "kernels/workloads/memtest/cuda_kernels.h"

namespace benchd::memtest {
namespace {

constexpr int threads = 256;
constexpr int pieces = 4;
constexpr std::uint64_t tile_words = 2 * pieces * threads;

__device__ __noinline__ void note(Tally* tally, WrongWord word) {
  if (word.expected != word.found) {
    tally_word(
        *tally, word, [](std::uint32_t& to, std::uint32_t more) { return atomicAdd(&to, more); },
        [](std::uint32_t& to, std::uint32_t bits) {
          // If all of the memory is wrong, this spares most of the atomics.
          if ((to & bits) != bits) {
            atomicOr(&to, bits);
          }
        });
  }
}

template <Shape shape>
__global__ void __launch_bounds__(threads)
    sweep_tiles(ulonglong2* memory, Sweep sweep, Tally* tally) {
  const std::uint64_t tile = sweep.descends ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const std::uint64_t first = tile * (tile_words / 2) + threadIdx.x;
  ulonglong2 found[pieces] = {};
  if (sweep.action != Action::write) {
#pragma unroll
    for (int i = 0; i < pieces; ++i) {
      found[i] = memory[first + i * threads];
    }
  }
  const Pattern& pattern = sweep.pattern;
#pragma unroll
  for (int i = 0; i < pieces; ++i) {
    const std::uint64_t piece = first + i * threads;
    const std::uint64_t x = pattern.first + 2 * piece * pattern.step;
    const std::uint64_t low = shaped<shape>(x) ^ pattern.mask;
    const std::uint64_t high = shaped<shape>(x + pattern.step) ^ pattern.mask;
    if (sweep.action == Action::write) {
      memory[piece] = {low, high};
      continue;
    }
    if (found[i].x != low || found[i].y != high) {
      note(tally, {sweep.first_index + 2 * piece, low, found[i].x});
      note(tally, {sweep.first_index + 2 * piece + 1, high, found[i].y});
    }
    if (sweep.action == Action::invert) {
      memory[piece] = {~low, ~high};
    }
  }
}

}  // namespace

void launch_sweep(void* words, const Sweep& sweep, Tally* tally) {
  const Shape shape = sweep.pattern.shape;
  const auto kernel = shape == Shape::plain     ? sweep_tiles<Shape::plain>
                      : shape == Shape::walking ? sweep_tiles<Shape::walking>
                                                : sweep_tiles<Shape::random>;
  kernel<<<sweep.words / tile_words, threads>>>(static_cast<ulonglong2*>(words), sweep, tally);
}

}  // namespace benchd::memtest
