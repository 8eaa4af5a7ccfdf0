#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

namespace benchd::tensor {
namespace {

class TensorConformance : public test::Conformance {};

TEST_P(TensorConformance, EveryFormatThatTheDeviceHasIsRightAndUnderItsPeak) {
  const test::WorkerTarget own = GetParam().backend == "cpu"
                                     ? test::cpu_target("tensor")
                                     : test::find_targets(GetParam()).front();
  if (const test::Plan plan = own.plan("tensor", {"tuned"}, {{}}); plan.cases.empty()) {
    ASSERT_EQ(plan.unsupported.size(), 1);
    EXPECT_THAT(plan.unsupported[0].reason(), testing::HasSubstr("has no matrix units"));
    GTEST_SKIP() << plan.unsupported[0].reason();
  }
  const auto& peaks = own.device().spec().peak_matrix_flops_per_s();
  std::set<std::string> measured;
  for (const auto& [result, artifacts] : run_all_variants("tensor", {{{{"max-time", "0"}}}})) {
    SCOPED_TRACE(test::label(result));
    const std::string& precision = result.params().at("precision");
    measured.insert(precision);
    EXPECT_EQ(result.work().unit(), v1::COMPUTE_UNIT_MATRIX);
    EXPECT_EQ(result.work().has_clock_hz(), GetParam().backend == "cuda");
    EXPECT_TRUE(result.variant() == "tuned" || !result.work().probes_ceilings());
    if (peaks.contains(precision) && result.metrics().contains("flops_per_s")) {
      EXPECT_LT(result.metrics().at("flops_per_s"), 1.02 * peaks.at(precision));
    }
  }
  EXPECT_TRUE(measured.contains("int8"));
}

INSTANTIATE_TEST_SUITE_P(, TensorConformance, test::places({test::native_cpu, test::cuda_gpu}),
                         testing::PrintToStringParamName());

TEST(TensorPlan, ACpuRefusesWhatItHasNoInstructionFor) {
  const test::Plan plan = test::plan_on_cpu("tensor", {{{"precision", "fp64"}}});
  EXPECT_TRUE(plan.cases.empty());
  ASSERT_EQ(plan.unsupported.size(), 1);
  EXPECT_THAT(plan.unsupported[0].reason(), testing::HasSubstr(" matrix "));
}

}  // namespace
}  // namespace benchd::tensor
