#pragma once

#include <cstdint>
#include <vector>

#include "kernels/workloads/cache/problem.h"

namespace benchd::cache {

// Random words, to be repeated over a buffer.
std::vector<std::uint32_t> make_pattern(std::uint64_t seed);
// The sum of all words that the readers load from such a buffer.
std::uint32_t checksum_of(const Reading& reading, const std::vector<std::uint32_t>& pattern);

// One cycle through all lines of a buffer, in a random order.
class Cycle {
 public:
  Cycle(std::size_t lines, std::size_t line_words, std::uint64_t seed);

  // For each line, the index of the first word of the next.
  [[nodiscard]] const std::vector<std::uint32_t>& links() const { return links_; }
  // It goes on where the last one ended, so that it never finds what that left in the caches. Done
  // rightly, its checksum comes to 0.
  Chase next_chase(std::uint32_t loads);

 private:
  [[nodiscard]] std::uint32_t sum_before(std::size_t place) const;

  std::vector<std::uint32_t> links_;
  // Of the indices along the cycle, before each place in it and after the last.
  std::vector<std::uint32_t> sums_;
  std::size_t place_ = 0;
};

}  // namespace benchd::cache
