#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

#include <complex>

#include "tests/kernels/workloads/spmv/helpers.h"
#include "tests/kernels/workloads/spmv/random_file.h"

namespace benchd::spmv {
namespace {

using test::CaseOutcome;
using test::CaseRequest;

void expect_outputs(const v1::Result& result, const Expected& expected) {
  SCOPED_TRACE(test::label(result));
  const auto& outputs = result.outputs();
  const bool is_fp64 = result.params().at("precision") == "fp64";
  const std::complex<double> sum =
      outputs.contains("y_sum") ? outputs.at("y_sum")
                                : std::complex(outputs.at("y_sum_re"), outputs.at("y_sum_im"));
  EXPECT_EQ(outputs.at("nnz"), expected.nnz);
  EXPECT_LE(std::abs(sum - expected.y_sum), (is_fp64 ? 1e-12 : 1e-5) * expected.magnitude);
  EXPECT_NEAR(outputs.at("y_norm2") / expected.y_norm2, 1, is_fp64 ? 1e-10 : 1e-4);
}

CaseRequest quick_product(const std::string& precision, std::string input) {
  return {{{"precision", precision}, {"cache", "warm"}, {"max-time", "0"}}, std::move(input)};
}

class SpmvConformance : public test::Conformance {
 protected:
  // OpenCL compiles a program for each, which takes PoCL seconds.
  static std::vector<std::pair<int, std::string>> block_cases() {
    if (GetParam().backend == "opencl" && GetParam().kind == v1::DEVICE_KIND_CPU) {
      return {{3, "fp32"}, {8, "fp64"}};
    }
    if (GetParam().backend == "opencl") {
      return {{2, "fp32"}, {3, "fp64"}, {6, "fp32"}, {8, "fp32"}, {31, "fp32"}, {32, "fp64"}};
    }
    std::vector<std::pair<int, std::string>> cases;
    for (const int size : {1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 31, 32}) {
      cases.insert(cases.end(), {{size, "fp32"}, {size, "fp64"}});
    }
    return cases;
  }
};

TEST_P(SpmvConformance, RaggedBlocksOfEverySizeMatchTheReference) {
  std::vector<CaseRequest> requests;
  std::map<std::string, Expected> expected;
  for (const auto& [size, precision] : block_cases()) {
    const RandomFile file = ragged_blocks(size);
    expected[std::to_string(size)] = file.expected();
    CaseRequest request = quick_product(precision, file.text());
    request.params["block-size"] = std::to_string(size);
    std::ranges::move(test::in_every_instruction_set(GetParam(), request),
                      std::back_inserter(requests));
  }
  for (const CaseOutcome& outcome : run_all_variants("spmv", requests)) {
    const std::string& size = outcome.result.params().at("block-size");
    expect_outputs(outcome.result, expected.at(size));
    if (outcome.result.variant() == "tuned") {
      EXPECT_THAT(outcome.result.details().at("format"),
                  testing::StartsWith(size == "1" ? "csr" : "bcsr " + size));
    }
  }
}

TEST_P(SpmvConformance, UnevenRealAndComplexRowsMatchTheReference) {
  const RandomFile real = uneven_rows(false);
  const RandomFile complex = uneven_rows(true);
  std::vector<CaseRequest> requests{quick_product("fp32", real.text()),
                                    quick_product("fp64", complex.text())};
  if (GetParam().backend != "opencl") {
    requests.push_back(quick_product("fp64", real.text()));
    requests.push_back(quick_product("fp32", complex.text()));
  }
  for (const CaseOutcome& outcome : run_all_variants("spmv", requests)) {
    const bool is_real = outcome.result.outputs().contains("y_sum");
    expect_outputs(outcome.result, (is_real ? real : complex).expected());
  }
}

INSTANTIATE_TEST_SUITE_P(, SpmvConformance, test::every_place(), testing::PrintToStringParamName());

class SpmvOnCpu : public test::Conformance {};

TEST_P(SpmvOnCpu, RatesCountTrueNonZerosAndTheFormatsBytes) {
  CaseRequest request =
      quick_product("fp32", banner("coordinate real general") + "4 4 3\n1 1 2\n2 2 3\n4 1 5\n");
  request.params.insert({{"block-size", "2"}, {"save", "true"}});
  for (const auto& [result, artifacts] : run_all_variants("spmv", {request})) {
    const double seconds = result.timing().median_s();
    const int matrix_bytes = result.variant() == "bcsr" ? (3 + 2 + 8) * 4 : (5 + 3 + 3) * 4;
    EXPECT_DOUBLE_EQ(result.metrics().at("flops_per_s") * seconds, 6);
    EXPECT_DOUBLE_EQ(result.metrics().at("bytes_per_s") * seconds, matrix_bytes + (4 + 2) * 4);
    EXPECT_EQ(result.outputs().at("fill"), 3.0 / 8);
    EXPECT_EQ(dense(*parse(artifacts.at("matrix.mtx"))), dense(*parse(request.input)));
    EXPECT_THAT(dense(*parse(artifacts.at("product.mtx"))), testing::ElementsAre(2, 3.375, 0, 5));
  }
}

// Matrices from the SuiteSparse collection and fast_matrix_market's tests; figures from SciPy.
TEST_P(SpmvOnCpu, PublicMatricesMatchSciPy) {
  const std::map<std::string, Expected> files{
      {"west0479", {1910, -2695632.4323908524, 1104129.9395236666, 2.923e+06}},
      {"lp_e226", {2768, -3772.5023412499986, 6171.61280059082, 4.989e+04}},
      {"young1c", {4089, {27067.478781657497, -8245.6495}, 2467.442962143801, 4.416e+05}},
      {"c", {7, {66.25, 0.25}, 58.207334159880574, 66.78}},
      {"skew_int32", {20, -15000027.25, 54083173.550757125, 7.5e+07}},
      {"full", {9, 4.89275, 2.9043501908774707, 4.893}},
      {"full_symmetric", {16, 333.15372028946877, 167.5766228507131, 333.2}},
      {"LFAT5_hypersparse", {46, 14944387.92285814, 8710533.034155665, 8.571e+07}},
      {"coordinate_symmetric_row_general_dup", {5, 145.0, 111.07429945761531, 145}},
      {"windows_lineendings_nist_ex1_more_freeformat",
       {8, -14.126249999999995, 58.13893758972982, 755.9}},
      {"bcsstk09", {18437, 11943177439.894258, 487232176.383098, 6.952e+10}},
      {"bcsstk33", {591904, 814392.75, 8956.34593109824, 8.144e+05}},
      {"ca-GrQc", {28980, 39770.25, 960.1035751417656, 3.977e+04}},
  };
  for (const auto& [name, expected] : files) {
    const auto text = test::read_test_data("spmv/" + name + ".mtx");
    if (!text) {
      GTEST_SKIP() << "skipped: BENCHD_TEST_DATA is not set";
    }
    SCOPED_TRACE(name);
    for (const CaseOutcome& outcome :
         run_all_variants("spmv", {quick_product("fp32", *text), quick_product("fp64", *text)})) {
      expect_outputs(outcome.result, expected);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, SpmvOnCpu, test::places({test::native_cpu}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::spmv
