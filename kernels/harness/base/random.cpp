#include "kernels/harness/base/random.h"

#include <algorithm>

namespace benchd::harness {

std::uint64_t fresh_seed() { return std::random_device()(); }

std::vector<std::size_t> sample_indices(std::size_t size, std::size_t wanted) {
  Random random(fresh_seed());
  std::vector<std::size_t> indices(std::min(size, std::max<std::size_t>(wanted, 2)));
  for (std::size_t stretch = 0; stretch < indices.size(); ++stretch) {
    const std::size_t begin = stretch * size / indices.size();
    const std::size_t end = (stretch + 1) * size / indices.size();
    indices[stretch] = begin + random.below(end - begin);
  }
  if (!indices.empty()) {
    indices.front() = 0;
    indices.back() = size - 1;
  }
  return indices;
}

}  // namespace benchd::harness
