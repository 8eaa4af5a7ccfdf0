#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

#include <set>

#include "common/os/cgroup.h"

namespace benchd::mixbench {
namespace {

class MixbenchConformance : public test::Conformance {};

// Between them the counts take every branch of an unrolled loop, and the sizes leave part of a
// block, of a stream and of the pattern over.
TEST_P(MixbenchConformance, EveryPrecisionIsRightToTheBitAtAwkwardSizes) {
  std::vector<test::CaseRequest> requests;
  for (const auto& [size, iterations] : std::vector<std::pair<std::string, std::string>>{
           {"4096", "0"}, {"4096", "1024"}, {"11776", "5"}, {"3000000", "10"}, {"1000000", "47"}}) {
    std::ranges::move(
        test::in_every_instruction_set(
            GetParam(), {{{"buffer-size", size}, {"iterations", iterations}, {"max-time", "0"}}}),
        std::back_inserter(requests));
  }
  std::set<std::string> precisions;
  for (const auto& [result, artifacts] : run_all_variants("mixbench", requests)) {
    precisions.insert(result.params().at("precision"));
    EXPECT_FALSE(result.work().probes_ceilings()) << "the buffer is too small";
    EXPECT_EQ(result.work().bytes(), std::stod(result.params().at("buffer-size")));
  }
  EXPECT_THAT(precisions, testing::IsSupersetOf({"fp32", "int32"}));
  EXPECT_TRUE(precisions.contains("fp16") || GetParam().backend != "cuda");
}

TEST_P(MixbenchConformance, ALargeColdBufferProbesTheCeilings) {
  const test::CaseRequest request{
      {{"precision", "fp32"}, {"buffer-size", "128MiB"}, {"iterations", "0"}, {"max-time", "0"}}};
  for (const auto& [result, artifacts] : run_all_variants("mixbench", {request})) {
    EXPECT_TRUE(result.work().probes_ceilings() || cpu_quota());
  }
}

TEST_P(MixbenchConformance, AWarmBufferIsReadManyTimesAndSetsNoCeiling) {
  std::vector<test::CaseRequest> requests;
  for (const char* size : {"4608", "300KiB"}) {
    requests.push_back({{{"precision", "fp32"},
                         {"buffer-size", size},
                         {"iterations", "1"},
                         {"cache", "warm"},
                         {"max-time", "0"}}});
  }
  for (const auto& [result, artifacts] : run_all_variants("mixbench", requests)) {
    const double passes = std::stod(result.details().at("passes"));
    EXPECT_GT(passes, 1);
    EXPECT_EQ(result.work().bytes(), passes * std::stod(result.params().at("buffer-size")));
    EXPECT_FALSE(result.work().probes_ceilings());
  }
}

TEST(MixbenchOnTheCpu, ProbesCeilingsOnlyWithTheWholeDeviceAndItsBestInstructions) {
  const test::WorkerTarget target = test::cpu_target("mixbench");
  const v1::DeviceSpec& spec = target.device().spec();
  const std::optional<CpuQuota> quota = cpu_quota();
  const bool is_rationed = quota && quota->cpus < spec.compute_units();
  std::vector<test::CaseRequest> requests;
  for (const std::uint32_t threads : {1U, spec.compute_units()}) {
    std::ranges::move(
        test::in_every_instruction_set(test::native_cpu, {{{"threads", std::to_string(threads)},
                                                           {"precision", "fp32"},
                                                           {"iterations", "0"},
                                                           {"buffer-size", "128MiB"},
                                                           {"max-time", "0"}}}),
        std::back_inserter(requests));
  }
  for (const auto& [result, artifacts] : target.run("mixbench", {"tuned"}, requests)) {
    const auto& params = result.params();
    EXPECT_EQ(result.work().probes_ceilings(),
              params.at("threads") == std::to_string(spec.compute_units()) &&
                  params.at("isa") == spec.architecture() && !is_rationed)
        << test::label(result);
  }
}

INSTANTIATE_TEST_SUITE_P(, MixbenchConformance, test::every_place_and_port(),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::mixbench
