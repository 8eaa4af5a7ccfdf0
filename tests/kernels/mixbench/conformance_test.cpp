#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

#include <set>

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
    EXPECT_TRUE(result.work().probes_ceilings());
    EXPECT_EQ(result.work().bytes(), std::stod(result.params().at("buffer-size")));
  }
  EXPECT_THAT(precisions, testing::IsSupersetOf({"fp32", "int32"}));
  EXPECT_TRUE(precisions.contains("fp16") || GetParam().backend != "cuda");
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

INSTANTIATE_TEST_SUITE_P(, MixbenchConformance, test::every_place_and_port(),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::mixbench
