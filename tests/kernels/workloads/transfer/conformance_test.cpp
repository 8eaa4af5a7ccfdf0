#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

namespace benchd::transfer {
namespace {

class TransferConformance : public test::Conformance {};

TEST_P(TransferConformance, CopiesBothWaysFromBothKindsOfMemoryAndLaunches) {
  const auto outcomes =
      run_all_variants("transfer", {{{{"buffer-size", "1000003"}, {"max-time", "0"}}}});
  ASSERT_EQ(outcomes.size(), 5);
  for (const auto& [result, artifacts] : outcomes) {
    SCOPED_TRACE(test::label(result));
    EXPECT_EQ(result.metrics().at("latency_s"), result.timing().median_s());
    EXPECT_EQ(result.metrics().contains("bytes_per_s"),
              result.params().at("operation") != "launch");
  }
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(TransferConformance);
INSTANTIATE_TEST_SUITE_P(, TransferConformance,
                         test::places({test::opencl_cpu, test::opencl_gpu, test::cuda_gpu}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::transfer
