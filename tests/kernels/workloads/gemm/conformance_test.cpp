#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <span>

#include "kernels/workloads/gemm/problem.h"

namespace benchd::gemm {
namespace {

using test::CaseOutcome;
using test::CaseRequest;

CaseRequest product(Shape shape, const std::string& precision) {
  return {{{"m", std::to_string(shape.m)},
           {"n", std::to_string(shape.n)},
           {"k", std::to_string(shape.k)},
           {"precision", precision},
           {"max-time", "0"}}};
}

// One entry; primes; tall, wide and deep.
constexpr std::array<Shape, 5> awkward_shapes{
    {{1, 1, 1}, {37, 53, 29}, {1009, 2, 3}, {2, 1013, 3}, {3, 2, 4001}}};

std::vector<CaseRequest> in_both_precisions(std::span<const Shape> shapes) {
  std::vector<CaseRequest> requests;
  for (const Shape& shape : shapes) {
    requests.push_back(product(shape, "fp32"));
    requests.push_back(product(shape, "fp64"));
  }
  return requests;
}

class GemmConformance : public test::Conformance {
 protected:
  // Expects each to be valid. Empty if the variant is not available here.
  static std::vector<CaseOutcome> run_variant(const std::string& variant,
                                              const std::vector<CaseRequest>& requests) {
    for (const test::WorkerTarget& target : test::find_targets(GetParam())) {
      if (std::ranges::count(target.variants("gemm"), variant) > 0) {
        std::vector<CaseOutcome> outcomes = target.run("gemm", {variant}, requests);
        expect_valid(outcomes);
        return outcomes;
      }
    }
    return {};
  }
};

TEST_P(GemmConformance, EveryVariantMultipliesAwkwardShapes) {
  std::set<std::string> except;
  // PoCL takes over a minute to compile CLBlast's kernels.
  if (GetParam().name() == "opencl_cpu" && !test::wants_slow_tests()) {
    std::cout << "skipped: clblast, since BENCHD_SLOW_TESTS is not set\n";
    except.insert("clblast");
  }
  for (const CaseOutcome& outcome :
       run_all_variants("gemm", in_both_precisions(awkward_shapes), except)) {
    const v1::Result& result = outcome.result;
    SCOPED_TRACE(test::label(result));
    const auto dimension = [&](const char* name) { return std::stod(result.params().at(name)); };
    const double operations = 2 * dimension("m") * dimension("n") * dimension("k");
    EXPECT_EQ(result.work().operations(), operations);
    EXPECT_DOUBLE_EQ(result.metrics().at("flops_per_s"), operations / result.timing().median_s());
  }
}

TEST_P(GemmConformance, TunedIsRightAtTheEdgesOfItsTilesAndBlocks) {
  std::vector<Shape> shapes{{20, 20, 20}, {10, 16, 1}, {11, 17, 7},    {23, 64, 9},
                            {13, 83, 12}, {9, 48, 8},  {251, 797, 811}};
  if (GetParam().kind == v1::DEVICE_KIND_GPU) {
    // Enough large tiles to fill a GPU, with aligned and unaligned rows.
    shapes.insert(shapes.end(), {{2100, 2052, 70}, {2099, 2053, 67}, {2048, 2048, 2}});
  }
  std::vector<CaseRequest> requests;
  for (const CaseRequest& request : in_both_precisions(shapes)) {
    std::ranges::copy(test::in_every_instruction_set(GetParam(), request),
                      std::back_inserter(requests));
  }
  EXPECT_GE(run_variant("tuned", requests).size(), 2 * shapes.size());
}

INSTANTIATE_TEST_SUITE_P(, GemmConformance, test::every_place(), testing::PrintToStringParamName());

using GemmOnCuda = GemmConformance;

TEST_P(GemmOnCuda, TunedAndCublasHaveTheNarrowFormatsOnTheMatrixUnits) {
  std::vector<CaseRequest> for_both;
  std::vector<CaseRequest> for_tuned;
  const auto offered = test::find_targets(GetParam()).front().device().backend().precisions();
  if (std::ranges::count(offered, "int8") == 0) {
    GTEST_SKIP() << "skipped: this GPU has no matrix units that tuned can use";
  }
  for (const std::string precision : {"tf32", "fp16", "bf16", "fp8", "int8"}) {
    if (std::ranges::count(offered, precision) > 0) {
      for_both.push_back(product({516, 272, 1040}, precision));
      for (const Shape& shape : awkward_shapes) {
        (precision.ends_with('8') ? for_tuned : for_both).push_back(product(shape, precision));
      }
    }
  }
  std::ranges::copy(for_both, std::back_inserter(for_tuned));
  std::vector<CaseOutcome> outcomes = run_variant("tuned", for_tuned);
  EXPECT_EQ(outcomes.size(), for_tuned.size());
  std::ranges::copy(run_variant("cublas", for_both), std::back_inserter(outcomes));
  for (const CaseOutcome& outcome : outcomes) {
    const auto& details = outcome.result.details();
    const bool is_direct = details.contains("path") && details.at("path").starts_with("direct");
    EXPECT_EQ(outcome.result.work().unit(),
              is_direct ? v1::COMPUTE_UNIT_VECTOR : v1::COMPUTE_UNIT_MATRIX);
    EXPECT_FALSE(is_direct && outcome.result.params().at("m") == "516");
  }
  if (outcomes.size() == for_tuned.size()) {
    GTEST_SKIP() << "skipped: cublas, which is not installed";
  }
}

TEST_P(GemmOnCuda, TunedSplitsALongKAndRepeatsToTheBitInASoak) {
  std::vector<CaseRequest> requests = in_both_precisions(std::array{Shape{61, 67, 50001}});
  for (CaseRequest& request : requests) {
    request.params["duration"] = "1";
  }
  const std::vector<CaseOutcome> outcomes = run_variant("tuned", requests);
  ASSERT_EQ(outcomes.size(), 2);
  for (const CaseOutcome& outcome : outcomes) {
    EXPECT_THAT(outcome.result.details().at("path"), testing::HasSubstr("split"));
    EXPECT_GT(outcome.result.validation().launches().checked(), 1);
  }
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(GemmOnCuda);
INSTANTIATE_TEST_SUITE_P(, GemmOnCuda, test::places({test::cuda_gpu}),
                         testing::PrintToStringParamName());

using GemmOnCpu = GemmConformance;

TEST_P(GemmOnCpu, OpenblasRunsWithAnyNumberOfThreadsInOneProcess) {
  const CaseRequest all_cores = product({211, 223, 227}, "fp32");
  CaseRequest alone = all_cores;
  alone.params["threads"] = "1";
  const std::vector<CaseOutcome> outcomes = run_variant("openblas", {alone, all_cores, alone});
  if (outcomes.empty()) {
    GTEST_SKIP() << "skipped: OpenBLAS is not installed";
  }
  ASSERT_EQ(outcomes.size(), 3);
  if (outcomes[0].result.params().at("isa") == "avx512") {
    EXPECT_EQ(outcomes[0].result.details().at("kernels"), "SkylakeX");
  }
}

TEST_P(GemmOnCpu, PollyIsRightAloneAndInParallelAndReportsCompilationApart) {
  const CaseRequest all_cores = product({211, 223, 227}, "fp64");
  CaseRequest alone = all_cores;
  alone.params["threads"] = "1";
  const std::vector<CaseOutcome> outcomes = run_variant("llvm-polly", {alone, all_cores});
  if (outcomes.empty()) {
    GTEST_SKIP() << "skipped: LLVM is not installed";
  }
  for (const CaseOutcome& outcome : outcomes) {
    EXPECT_GT(outcome.result.phases().compile_s(), 0);
  }
}

TEST_P(GemmOnCpu, ThePlainLoopsShareTheirRowsAmongThreads) {
  EXPECT_EQ(run_variant("naive", {product({211, 223, 227}, "fp32")}).size(), 1);
  if (run_variant("llvm", {product({211, 223, 227}, "fp32")}).empty()) {
    GTEST_SKIP() << "skipped: LLVM is not installed";
  }
}

INSTANTIATE_TEST_SUITE_P(, GemmOnCpu, test::places({test::native_cpu}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::gemm
