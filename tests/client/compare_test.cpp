#include <gmock/gmock.h>

#include "client/commands/compare/sides.h"
#include "common/error.h"

namespace benchd::client {
namespace {

v1::CompareRequest with_sides(const std::optional<std::string>& before,
                              const std::optional<std::string>& after) {
  v1::CompareRequest request;
  read_sides(before, after, request);
  return request;
}

TEST(CompareSidesTest, JobsAndTagsAreToldApartByTheirShape) {
  const v1::CompareRequest request = with_sides("3fa9", "flags=-O=3");
  EXPECT_EQ(request.before().job_id(), "3fa9");
  EXPECT_EQ(request.after().tags().at("flags"), "-O=3");
}

TEST(CompareSidesTest, TwoDatesAreTwoDays) {
  const v1::CompareRequest request = with_sides("2026-01-31", "2026-02-01");
  EXPECT_EQ(request.before().until().seconds(), request.after().since().seconds());
  EXPECT_EQ(request.after().until().seconds() - request.before().since().seconds(), 2 * 86'400);
}

TEST(CompareSidesTest, OneDateOrAgeDividesTime) {
  for (const v1::CompareRequest& request :
       {with_sides("2026-01-31", {}), with_sides({}, "7d"), with_sides("7d", "7d")}) {
    EXPECT_GT(request.before().until().seconds(), 0);
    EXPECT_EQ(request.before().until().seconds(), request.after().since().seconds());
    EXPECT_FALSE(request.before().has_since() || request.after().has_until());
  }
}

TEST(CompareSidesTest, APeriodMayBeOpenAtEitherEnd) {
  const v1::CompareRequest request = with_sides("14d..7d", "7d..");
  EXPECT_EQ(request.before().until().seconds() - request.before().since().seconds(), 7 * 86'400);
  EXPECT_TRUE(request.after().has_since() && !request.after().has_until());
}

TEST(CompareSidesTest, ALoneJobAndNonsenseAreRefused) {
  EXPECT_THROW(with_sides("3fa9", {}), Error);
  EXPECT_THROW(with_sides("nbody", "gemm"), Error);
  EXPECT_THROW(with_sides("2026-02-30", "2026-03-01"), Error);
}

}  // namespace
}  // namespace benchd::client
