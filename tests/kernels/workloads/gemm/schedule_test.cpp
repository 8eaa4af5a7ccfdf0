#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <utility>

#include "kernels/workloads/gemm/cpu_schedule.h"

namespace benchd::gemm {
namespace {

constexpr Shape scheduled_shape{.m = 701, .n = 53, .k = 29};

// Plays threads whose chance of moving next is given by `speeds`, and returns each one's strips.
std::vector<int> play_threads(Schedule& schedule, const std::vector<double>& speeds,
                              unsigned seed) {
  const auto [m, n, k] = scheduled_shape;
  constexpr std::size_t busy = SIZE_MAX;
  std::vector<std::size_t> depth_reached(m * n);
  const auto each_entry = [&, n = n](const Strip& strip, std::size_t from, std::size_t to) {
    for (std::size_t i = strip.rows.begin; i < strip.rows.end; ++i) {
      for (std::size_t j = strip.columns.begin; j < strip.columns.end; ++j) {
        ASSERT_EQ(std::exchange(depth_reached[i * n + j], to), from) << i << ", " << j;
      }
    }
  };
  std::mt19937 random(seed);
  std::vector<double> chances = speeds;
  std::vector<std::optional<Strip>> in_hand(speeds.size());
  std::vector<int> strips(speeds.size());
  schedule.restart();
  for (std::size_t running = speeds.size(); running > 0;) {
    const auto thread =
        std::discrete_distribution<std::size_t>(chances.begin(), chances.end())(random);
    std::optional<Strip>& strip = in_hand[thread];
    if (strip) {
      each_entry(*strip, busy, strip->depths.end);
    }
    strip = schedule.next(thread);
    if (strip) {
      each_entry(*strip, strip->depths.begin, busy);
      ++strips[thread];
    } else {
      chances[thread] = 0;
      --running;
    }
  }
  EXPECT_EQ(depth_reached, std::vector(m * n, k));
  return strips;
}

Schedule schedule_for(int threads) {
  return {divide_among_threads(scheduled_shape, {.rows = 8, .columns = 12, .lanes = 4}, threads),
          scheduled_shape.k,
          {.strip_rows = 8, .depth = 10, .max_width = 24, .panel_width = 12}};
}

TEST(GemmSchedule, EachEntryGetsEachDepthOnceAndInOrderWhateverTheThreadsSpeeds) {
  Schedule schedule = schedule_for(4);
  ASSERT_EQ(schedule.threads(), 4);
  for (unsigned seed = 0; seed < 6; ++seed) {
    play_threads(schedule, {1, 1, 0.01 + seed, 8}, seed);
  }
}

TEST(GemmSchedule, AFastThreadTakesOverFromASlowOne) {
  Schedule schedule = schedule_for(2);
  const std::vector<int> strips = play_threads(schedule, {1, 4}, 1);
  EXPECT_GT(strips[1], 2 * strips[0]);
}

}  // namespace
}  // namespace benchd::gemm
