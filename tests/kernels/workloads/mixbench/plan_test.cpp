#include <gmock/gmock.h>

#include "tests/kernels/worker_client.h"

namespace benchd::mixbench {
namespace {

TEST(MixbenchPlan, TheDefaultSweepLeavesOutWhatTheDeviceLacksAndOutgrowsItsCaches) {
  const test::WorkerTarget cpu = test::cpu_target("mixbench");
  const test::Plan planned = cpu.plan("mixbench", {"tuned"}, {test::CaseRequest{}});
  ASSERT_EQ(planned.cases.size(), 3 * 35);
  ASSERT_EQ(planned.unsupported.size(), 1);
  EXPECT_THAT(planned.unsupported[0].reason(), testing::HasSubstr("fp16"));
  EXPECT_EQ(planned.cases[0].resolved().params().at("buffer-size"), "auto");
  EXPECT_GT(planned.cases[0].device_bytes(), 4 * cpu.device().spec().last_level_cache_bytes());
}

}  // namespace
}  // namespace benchd::mixbench
