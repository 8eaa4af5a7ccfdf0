#include "kernels/workloads/cache/reference.h"

#include <algorithm>
#include <numeric>

#include "kernels/harness/base/random.h"

namespace benchd::cache {
namespace {

// A prime, so that no two windows or passes hold the same by design.
constexpr std::size_t pattern_words = 8191;

// Of the first `count` terms of a periodic series, given the sums before each term of one period.
std::uint32_t periodic_sum(const std::vector<std::uint32_t>& sums, std::size_t count) {
  const std::size_t period = sums.size() - 1;
  return static_cast<std::uint32_t>(count / period) * sums.back() + sums[count % period];
}

}  // namespace

std::vector<std::uint32_t> make_pattern(std::uint64_t seed) {
  harness::Random random(seed);
  std::vector<std::uint32_t> pattern(pattern_words);
  std::ranges::generate(pattern, [&] { return random.below(std::size_t{1} << 32U); });
  return pattern;
}

std::uint32_t checksum_of(const Reading& reading, const std::vector<std::uint32_t>& pattern) {
  std::vector<std::uint32_t> sums(pattern.size() + 1);
  std::partial_sum(pattern.begin(), pattern.end(), sums.begin() + 1);
  std::uint32_t checksum = 0;
  for (std::size_t reader = 0; reader < reading.readers; ++reader) {
    const std::size_t first =
        std::min<std::size_t>(reader * reading.spacing, reading.buffer - reading.window);
    const auto sum_of = [&](std::size_t vectors) {
      constexpr std::size_t words = vector_bytes / sizeof(std::uint32_t);
      return periodic_sum(sums, (first + vectors) * words) - periodic_sum(sums, first * words);
    };
    checksum += reading.count / reading.window * sum_of(reading.window) +
                sum_of(reading.count % reading.window);
  }
  return checksum;
}

Cycle::Cycle(std::size_t lines, std::size_t line_words, std::uint64_t seed)
    : links_(lines), sums_(lines + 1) {
  harness::Random random(seed);
  const auto order = sums_.begin() + 1;
  for (std::ptrdiff_t place = 0; place < std::ssize(links_); ++place) {
    order[place] = static_cast<std::uint32_t>(place * line_words);
    std::swap(order[place], order[static_cast<std::ptrdiff_t>(random.below(place + 1))]);
  }
  for (std::size_t place = 1; place <= lines; ++place) {
    links_[sums_[place] / line_words] = sums_[place < lines ? place + 1 : 1];
  }
  std::partial_sum(sums_.begin(), sums_.end(), sums_.begin());
}

std::uint32_t Cycle::sum_before(std::size_t place) const { return periodic_sum(sums_, place); }

Chase Cycle::next_chase(std::uint32_t loads) {
  const Chase chase{.start = sum_before(place_ + 1) - sum_before(place_),
                    .loads = loads,
                    .checksum = sum_before(place_ + 1) - sum_before(place_ + 1 + loads)};
  place_ = (place_ + loads) % links_.size();
  return chase;
}

}  // namespace benchd::cache
