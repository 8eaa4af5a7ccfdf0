#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace benchd::bench {

struct SampleMatrix {
  std::string name;
  // In Matrix Market.
  std::string text;
};

// Irregular matrices of about 10^7 entries, of several kinds. The seed draws their proportions.
std::vector<SampleMatrix> sparse_sample(std::uint64_t seed);

}  // namespace benchd::bench
