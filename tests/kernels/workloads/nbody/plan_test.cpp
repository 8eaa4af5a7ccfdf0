#include <gmock/gmock.h>

#include "tests/kernels/worker_client.h"
#include "tests/kernels/workloads/nbody/helpers.h"

namespace benchd::nbody {
namespace {

TEST(NbodyPlan, AnInputFileSetsNAndNeedsNoSeed) {
  const test::Plan plan = test::plan_on_cpu("nbody", {{{"dt", "1e-3"}}, unequal_bodies(5)});
  ASSERT_EQ(plan.cases.size(), 1);
  const auto& params = plan.cases[0].resolved().params();
  EXPECT_EQ(params.at("n"), "5");
  EXPECT_EQ(params.at("dt"), "0.001");
  EXPECT_FALSE(params.contains("seed"));
}

TEST(NbodyPlan, AnNThatContradictsTheFileIsRejected) {
  EXPECT_THAT(test::plan_on_cpu("nbody", {{{"n", "6"}}, unequal_bodies(5)}).rejected,
              testing::HasSubstr("input.txt has 5 bodies"));
}

TEST(NbodyPlan, MoreThreadsThanCpusAreUnsupported) {
  const test::Plan plan = test::plan_on_cpu("nbody", {{{"threads", "100000"}}});
  EXPECT_TRUE(plan.cases.empty());
  ASSERT_EQ(plan.unsupported.size(), 1);
  EXPECT_FALSE(plan.unsupported[0].from_default());
}

TEST(NbodyPlan, AHugeCaseStatesItsMemoryWithoutAllocatingIt) {
  EXPECT_GT(test::plan_on_cpu("nbody", {{{"n", "2e9"}}}).cases.at(0).host_bytes(), 100e9);
}

}  // namespace
}  // namespace benchd::nbody
