#include "server/access/crowding.h"

#include <gtest/gtest.h>

#include <vector>

namespace benchd::server {
namespace {

TEST(CrowdingTest, TheClientThatHasMostMakesRoom) {
  // Never long enough ago to have settled, however slow the machine.
  const auto just_now = std::chrono::steady_clock::now() + std::chrono::hours(1);
  const auto long_ago = just_now - std::chrono::hours(2);
  std::vector<Occupant> occupants{{"few", just_now}, {"many"}, {"many"}, {"many"}};
  EXPECT_EQ(choose_to_close(occupants, "new"), 1U);
  EXPECT_EQ(choose_to_close(occupants, "many"), std::nullopt);
  occupants[0].idle_since = long_ago;
  EXPECT_EQ(choose_to_close(occupants, "many"), 0U);
  occupants[2] = {"many", long_ago, true};
  EXPECT_EQ(choose_to_close(occupants, "new"), 2U);
  occupants[3].idle_since = just_now;
  EXPECT_EQ(choose_to_close(occupants, "new"), 3U);
}

}  // namespace
}  // namespace benchd::server
