#include "kernels/backends/cuda/eviction.h"

namespace benchd::cuda {
namespace {

__global__ void read_words(uint4* words, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) {
    const uint4 word = words[i];
    // The store never happens, but the compiler cannot know that.
    if ((word.x & word.y & word.z & word.w) == 0) {
      words[i].x = 1;
    }
  }
}

}  // namespace

void launch_eviction(uint4* words, std::size_t count) {
  constexpr unsigned block_size = 256;
  read_words<<<(count + block_size - 1) / block_size, block_size>>>(words, count);
}

void launch_trial() { read_words<<<1, 1>>>(nullptr, 0); }

}  // namespace benchd::cuda
