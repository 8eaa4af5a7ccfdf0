#include <gmock/gmock.h>

#include "kernels/workloads/gemm/workload.h"
#include "tests/kernels/worker_client.h"

namespace benchd::gemm {
namespace {

using Values = std::map<std::string, std::string>;
using testing::HasSubstr;

test::Plan plan_tuned(const Values& params) { return test::plan_on_cpu("gemm", {params}); }

Values resolved_params(const Values& params) {
  const test::Plan plan = plan_tuned(params);
  const auto& resolved = plan.cases.at(0).resolved().params();
  return {resolved.begin(), resolved.end()};
}

// Plans a case of a variant with these traits on a CPU with AVX-512.
harness::Parameters plan_with(const Traits& traits, Values params) {
  v1::WorkerDevice device;
  device.mutable_spec()->set_architecture("avx512");
  params.merge(Values{{"precision", "fp32"}, {"threads", "4"}, {"isa", "avx512"}});
  harness::Case planned{.variant = "some", .params = harness::Parameters(params)};
  make_workload({{.info = {.name = "some"}, .traits = traits}})
      ->plan(planned, {.device = device, .inputs = {}, .given = {}, .swept = {}});
  return planned.params;
}

TEST(GemmPlan, SizeIsTheSameProblemAsThreeEqualDimensions) {
  EXPECT_EQ(resolved_params({{"size", "20"}}),
            resolved_params({{"m", "20"}, {"n", "20"}, {"k", "20"}}));
  EXPECT_EQ(resolved_params({}), resolved_params({{"size", "2000"}}));
}

TEST(GemmPlan, SizeFillsInTheDimensionsThatAreNotGiven) {
  EXPECT_EQ(resolved_params({{"size", "20"}, {"k", "7"}}),
            resolved_params({{"m", "20"}, {"n", "20"}, {"k", "7"}}));
}

TEST(GemmPlan, RefusesAnEmptyOrEnormousDimension) {
  EXPECT_THAT(plan_tuned({{"m", "0"}}).rejected, HasSubstr("--m"));
  EXPECT_THAT(plan_tuned({{"size", "1e9"}}).rejected, HasSubstr("--size"));
}

TEST(GemmPlan, NeedsLittleMoreThanTheThreeMatrices) {
  const v1::PlannedCase planned = plan_tuned({{"size", "10000"}, {"threads", "1"}}).cases.at(0);
  constexpr std::uint64_t matrices_bytes = 1'200'000'000;
  EXPECT_GE(planned.device_bytes(), matrices_bytes);
  EXPECT_LE(planned.device_bytes() + planned.host_bytes(), matrices_bytes + matrices_bytes / 100);
}

TEST(GemmPlan, RecordsOneThreadForAVariantThatHasNoMore) {
  EXPECT_EQ(plan_with({}, {}).text("threads"), "4");
  EXPECT_EQ(plan_with({.is_single_threaded = true}, {}).text("threads"), "1");
}

TEST(GemmPlan, SaysWhatAVariantCannotDo) {
  const auto refusal = [](const Traits& traits, const Values& params) -> std::string {
    try {
      plan_with(traits, params);
    } catch (const Error& error) {
      return error.kind() == ErrorKind::unsupported ? error.what() : "another kind of error";
    }
    return "";
  };
  EXPECT_THAT(refusal({}, {{"precision", "bf16"}}), HasSubstr("only fp32, fp64"));
  EXPECT_EQ(refusal({.precisions = {"bf16"}}, {{"precision", "bf16"}}), "");
  EXPECT_THAT(refusal({.picks_instruction_set = true}, {{"isa", "avx2"}}), HasSubstr("avx2"));
  EXPECT_THAT(refusal({.max_matrix_bytes = 1024}, {}), HasSubstr("at most"));
}

}  // namespace
}  // namespace benchd::gemm
