#include <gmock/gmock.h>

#include "tests/kernels/worker_client.h"
#include "tests/kernels/workloads/bem/helpers.h"

namespace benchd::bem {
namespace {

using testing::HasSubstr;

TEST(BemPlan, TheDefaultIsTwelveCasesWithTheParametersThatApply) {
  const test::Plan plan = test::plan_on_cpu("bem", {});
  ASSERT_EQ(plan.cases.size(), 12);
  for (const v1::PlannedCase& planned : plan.cases) {
    const auto& params = planned.resolved().params();
    EXPECT_EQ(params.at("level"), "5");
    EXPECT_EQ(params.contains("points"), params.at("kind") == "potential");
    EXPECT_NE(params.contains("wavenumber"), params.at("operator").starts_with("laplace"));
  }
}

TEST(BemPlan, AHugeLevelStatesItsMemoryWithoutBuildingIt) {
  const test::Plan plan = test::plan_on_cpu(
      "bem", {{{"level", "12"}, {"kind", "boundary"}, {"operator", "laplace_single_layer"}}});
  EXPECT_NEAR(static_cast<double>(plan.cases.at(0).device_bytes()) / (4 * 0x1p52), 1, 1e-3);
}

TEST(BemPlan, ContradictionsAreRejected) {
  EXPECT_THAT(test::plan_on_cpu("bem", {{{"level", "3"}}, as_gmsh(open_shell())}).rejected,
              HasSubstr("give --level or --input"));
  EXPECT_THAT(
      test::plan_on_cpu("bem", {.params = {{"points", "2"}}, .files = {{"points-file", "1 2 3"}}})
          .rejected,
      HasSubstr("give --points or --points-file"));
  EXPECT_THAT(test::plan_on_cpu("bem", {{{"kind", "boundary"}, {"save", "true"}}}).rejected,
              HasSubstr("need --kind potential"));
  EXPECT_THAT(test::plan_on_cpu("bem", {{{"wavenumber", "0"}}}).rejected,
              HasSubstr("--wavenumber of at least"));
}

TEST(BemPlan, TooManyWavesForFp32AreUnsupported) {
  const test::Plan plan =
      test::plan_on_cpu("bem", {{{"wavenumber", "1e5"}, {"operator", "helmholtz_single_layer"}}});
  EXPECT_TRUE(plan.cases.empty());
  EXPECT_THAT(plan.unsupported.at(0).reason(), HasSubstr("use --precision fp64"));
}

}  // namespace
}  // namespace benchd::bem
