#include <gmock/gmock.h>

#include "tests/kernels/worker_client.h"
#include "tests/kernels/workloads/spmv/random_file.h"

namespace benchd::spmv {
namespace {

using test::CaseRequest;
using test::plan_on_cpu;
using testing::HasSubstr;

std::vector<std::string> planned_block_sizes(const CaseRequest& request) {
  std::vector<std::string> sizes;
  for (const v1::PlannedCase& planned : plan_on_cpu("spmv", request).cases) {
    sizes.push_back(planned.resolved().params().at("block-size"));
  }
  return sizes;
}

TEST(SpmvPlan, OnlyTheBandedMatrixSweepsItsBlockSize) {
  EXPECT_THAT(planned_block_sizes({}), testing::ElementsAre("2", "4", "8", "16", "32"));
  EXPECT_THAT(planned_block_sizes({{{"matrix", "bridge"}}}), testing::ElementsAre("2"));
  EXPECT_THAT(planned_block_sizes({{}, ragged_blocks(5).text()}), testing::ElementsAre("5"));
}

TEST(SpmvPlan, AParameterMayBeMeantForAnotherMatrixOfTheSweep) {
  const test::Plan plan = test::cpu_target("spmv").plan(
      "spmv", {"tuned"},
      {{{{"matrix", "poisson"}, {"rows", "5000"}}}, {{{"matrix", "power-law"}, {"rows", "5000"}}}});
  ASSERT_EQ(plan.cases.size(), 2);
  EXPECT_FALSE(plan.cases[0].resolved().params().contains("rows"));
  EXPECT_EQ(plan.cases[1].resolved().params().at("rows"), "5000");
}

TEST(SpmvPlan, TheSolverRefusesValuesWhoseSquaresDoNotFit) {
  for (const std::string value : {"1e20", "1e-20"}) {
    const std::string file = "%%MatrixMarket matrix array real general\n1 1\n" + value;
    EXPECT_THAT(plan_on_cpu("bicgstab", {{{"precision", "fp32"}}, file}).unsupported.at(0).reason(),
                HasSubstr("use --precision fp64"));
    EXPECT_EQ(plan_on_cpu("bicgstab", {{}, file}).cases.size(), 1);
  }
}

TEST(SpmvPlan, ParametersOfAnotherMatrixAreRejected) {
  EXPECT_EQ(plan_on_cpu("spmv", {{{"span", "1280"}}}).rejected, "--span needs --matrix bridge");
  EXPECT_EQ(plan_on_cpu("spmv", {{{"matrix", "poisson"}, {"rows", "5000"}}}).rejected,
            "--rows needs --matrix power-law");
  EXPECT_THAT(plan_on_cpu("spmv", {{{"block-rows", "5"}}}).rejected,
              HasSubstr("more than --block-rows"));
}

TEST(SpmvPlan, WhatAVariantOrAPrecisionCannotHoldIsUnsupported) {
  EXPECT_THAT(
      plan_on_cpu("spmv", {{}, uneven_rows(true).text()}, "bcsr").unsupported.at(0).reason(),
      HasSubstr("complex"));
  EXPECT_THAT(plan_on_cpu("spmv", {{}, banner("array real general") + "1 1\n1e60\n"})
                  .unsupported.at(0)
                  .reason(),
              HasSubstr("--precision fp64"));
  EXPECT_THAT(plan_on_cpu("spmv", {{{"block-rows", "1e6"}}}).unsupported.at(0).reason(),
              HasSubstr("6144000000 entries"));
}

TEST(BicgstabPlan, AMatrixThatIsNotSquareOrARightHandSideOfAnotherLengthIsRejected) {
  EXPECT_EQ(plan_on_cpu("bicgstab", {{}, banner("array real general") + "1 2\n1\n2\n"}).rejected,
            "bicgstab needs a square matrix, but input.txt is 1 x 2");
  EXPECT_EQ(plan_on_cpu("bicgstab", {{{"grid", "2"}}, "", {{"rhs", "1\n2\n"}}}).rejected,
            "rhs.txt has 2 values, but the matrix has 8 rows");
}

}  // namespace
}  // namespace benchd::spmv
