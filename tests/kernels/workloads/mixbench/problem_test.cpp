#include <gmock/gmock.h>

#include <set>

#include "kernels/workloads/mixbench/reference.h"

namespace benchd::mixbench {
namespace {

// Were the recurrence to settle, overflow or fall into a short cycle, some of these would be equal.
TEST(MixbenchReference, InEveryPrecisionTheChecksumTellsIterationsAndSizesApart) {
  for (const Precision precision :
       {Precision::fp16, Precision::fp32, Precision::fp64, Precision::int32}) {
    const auto pattern = make_pattern(precision, 1);
    std::set<std::uint32_t> seen;
    const auto is_new = [&](const Traversal& traversal) {
      return seen.insert(reference_checksum(precision, pattern, traversal, Rounding::fused)).second;
    };
    constexpr std::uint32_t tiles = 1 << 23;
    for (const std::uint32_t count : {0, 1, 2, 512, 956, 960, 992, 1008, 1016, 1022, 1023, 1024}) {
      EXPECT_TRUE(is_new({tiles, 1, count})) << static_cast<int>(precision) << ": " << count;
    }
    EXPECT_TRUE(is_new({tiles - 1, 1, 2}));
    EXPECT_TRUE(is_new({tiles, 3, 2}));
  }
}

TEST(MixbenchReference, HalvesAreRoundedAsIeee754Says) {
  const auto sum_of_column = [](std::uint32_t half, std::uint32_t iterations) {
    const std::vector<std::uint32_t> pattern(pattern_tiles * tile_bytes / 4, half * 0x10001);
    return reference_checksum(Precision::fp16, pattern, {1, 1, iterations}, Rounding::fused);
  };
  const auto of_32_words = [](std::uint32_t half) { return 32 * (half * 0x10001); };
  EXPECT_EQ(sum_of_column(0x3c00, 0), of_32_words(0x4400));  // 4 x 1
  EXPECT_EQ(sum_of_column(0x0101, 0), of_32_words(0x0404));  // subnormals with a normal sum
  // 0x3555 is 1365/4096, whose step gives -1771.28/1024.
  EXPECT_EQ(sum_of_column(0x3555, 1), of_32_words(0xc400 + 1771 - 1024));
}

}  // namespace
}  // namespace benchd::mixbench
