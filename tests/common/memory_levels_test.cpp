#include "common/model/memory_levels.h"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "common/text/units.h"

namespace benchd {
namespace {

constexpr double kib = 1024;
constexpr double mib = kib * kib;
using Claims = std::map<v1::MemoryLevel, std::uint64_t>;
const Claims zen{{v1::MEMORY_LEVEL_L1, 32 << 10},
                 {v1::MEMORY_LEVEL_L2, 512 << 10},
                 {v1::MEMORY_LEVEL_L3, 32 << 20}};

// Each cache keeps a share of a buffer that is too large for it, which rounds the steps off.
double nanoseconds_at(double bytes, double last_cache_bytes = 32 * mib) {
  const auto misses = [&](double size) {
    return bytes <= size ? 0 : 1 - std::pow(size / bytes, 3);
  };
  return 1 + 3 * misses(32 * kib) + 11 * misses(512 * kib) + 85 * misses(last_cache_bytes);
}

std::string levels_found(const std::function<double(double)>& curve, const Claims& claims,
                         double first = 4 * kib, double last = 256 * mib) {
  std::vector<MemoryProbe> probes;
  for (int step = 0; step < 50; ++step) {
    const double bytes = std::ldexp(step % 2 == 0 ? first : 1.5 * first, step / 2);
    if (bytes <= last) {
      v1::MemoryPoint& point = probes.emplace_back(MemoryProbe{.claims = claims}).point;
      point.set_working_set_bytes(static_cast<std::uint64_t>(bytes));
      point.set_latency_s(1e-9 * curve(bytes));
    }
  }
  std::string text;
  for (const v1::BandwidthCeiling& level : find_levels(probes)) {
    text += level_name(level.level()) + " " + std::to_string(std::lround(1e9 * level.latency_s()));
    text += level.has_core_size_bytes()
                ? " to " + format_bytes(static_cast<double>(level.core_size_bytes())) + ", "
                : "";
  }
  return text;
}

const auto sound = [](double bytes) { return nanoseconds_at(bytes); };
constexpr const char* all_levels =
    "L1 1 to 32.0 KiB, L2 4 to 512 KiB, L3 15 to 32.0 MiB, memory 99";

TEST(MemoryLevels, AreFoundWithOrWithoutTheDevicesWord) {
  EXPECT_EQ(levels_found(sound, zen), all_levels);
  EXPECT_EQ(levels_found(sound, {}), all_levels);
}

TEST(MemoryLevels, HaveTheSizeThatTheCurveShowsWhateverIsClaimed) {
  EXPECT_THAT(levels_found([](double bytes) { return nanoseconds_at(bytes, 8 * mib); }, zen),
              testing::HasSubstr("L3 15 to 8.00 MiB"));
  EXPECT_THAT(levels_found([](double bytes) { return nanoseconds_at(bytes, 512 * kib); }, zen),
              testing::HasSubstr("L2 4 to 512 KiB, memory 100"));
}

TEST(MemoryLevels, SlowPointsWithinALevelChangeNothing) {
  const auto disturbed = [](double bytes) {
    return sound(bytes) * (bytes == 8 * kib || bytes == 128 * kib || bytes == 4 * mib ? 3 : 1);
  };
  EXPECT_EQ(levels_found(disturbed, zen), all_levels);
}

TEST(MemoryLevels, ASmallShareOfALargeCacheIsStillALevel) {
  Claims generous = zen;
  generous[v1::MEMORY_LEVEL_L3] = 60 << 20;
  EXPECT_THAT(levels_found([](double bytes) { return nanoseconds_at(bytes, 3 * mib); }, generous),
              testing::ContainsRegex("L3 1[345] to 3.00 MiB, memory 100"));
}

TEST(MemoryLevels, APartOfTheSweepGivesOnlyWhatItShows) {
  EXPECT_EQ(levels_found(sound, zen, 128 * kib, 8 * mib), "L2 4 to 512 KiB, L3 15");
  EXPECT_EQ(levels_found(sound, {}, 128 * kib, 8 * mib), "");
  EXPECT_EQ(levels_found(sound, zen, 1024 * mib, 1024 * mib), "memory 100");
  EXPECT_EQ(levels_found(sound, zen, 48 * mib, 48 * mib), "");
  EXPECT_TRUE(find_levels({}).empty());
}

}  // namespace
}  // namespace benchd
