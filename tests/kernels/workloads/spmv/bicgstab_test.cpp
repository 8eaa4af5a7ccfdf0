#include <fmt/core.h>
#include <gmock/gmock.h>

#include "kernels/workloads/spmv/reference.h"
#include "tests/kernels/conformance.h"
#include "tests/kernels/workloads/spmv/helpers.h"

namespace benchd::spmv {
namespace {

using testing::Contains;
using testing::Not;

test::CaseRequest quick_solve(std::map<std::string, std::string> params, std::string input = "") {
  params.insert({{"max-time", "0"}, {"save", "true"}});
  return {std::move(params), std::move(input)};
}

// Tridiagonal, neither symmetric nor hermitian, with a diagonal that spans four decades.
std::string badly_scaled(bool is_complex) {
  constexpr int rows = 301;
  std::string text = banner(is_complex ? "coordinate complex general" : "coordinate real general") +
                     fmt::format("{0} {0} {1}\n", rows, 3 * rows - 2);
  const char* imaginary = is_complex ? " 0.5" : "";
  for (int i = 1; i <= rows; ++i) {
    text += fmt::format("{0} {0} {1}{2}\n", i, 4 * std::pow(10, i % 41 / 10.0), imaginary);
    if (i > 1) {
      text += fmt::format("{0} {1} -1{2}\n{1} {0} 2{2}\n", i, i - 1, imaginary);
    }
  }
  return text;
}

void expect_standard_solution(const test::CaseOutcome& outcome, double tolerance) {
  SCOPED_TRACE(test::label(outcome.result));
  EXPECT_THAT(outcome.result.flags(), Not(Contains("not_converged")));
  EXPECT_LE(outcome.result.outputs().at("residual"), 1e-8);
  const Shape shape = parse(outcome.artifacts.at("matrix.mtx"))->shape();
  EXPECT_THAT(dense(*parse(outcome.artifacts.at("solution.mtx"))),
              testing::Pointwise(testing::DoubleNear(tolerance), standard_vector(shape)));
}

// Each test makes one run of the worker, since opening a GPU takes a second.
class BicgstabConformance : public test::Conformance {};

TEST_P(BicgstabConformance, ConvergesAndFlagsWhatDoesNot) {
  // Singular, and the second iteration divides by zero.
  test::CaseRequest singular =
      quick_solve({}, banner("coordinate real general") + "2 2 1\n1 1 1\n");
  singular.files["rhs"] = "1\n1\n";
  const std::string doubling = banner("coordinate real general") + "2 2 2\n1 1 2\n2 2 2\n";
  test::CaseRequest own_rhs = quick_solve({}, doubling);
  own_rhs.files["rhs"] = "6e200\n-1e200\n";
  test::CaseRequest zero_rhs = own_rhs;
  zero_rhs.files["rhs"] = "0\n0\n";
  const auto outcomes =
      run_all_variants("bicgstab", {quick_solve({{"grid", "22"}}),
                                    quick_solve({{"grid", "22"}, {"max-iterations", "3"}}),
                                    singular, own_rhs, zero_rhs});
  ASSERT_EQ(outcomes.size(), 5);

  expect_standard_solution(outcomes[0], 1e-5);
  const v1::Result& solved = outcomes[0].result;
  const auto& points = solved.trace().points();
  ASSERT_EQ(points.size(), solved.outputs().at("iterations") + 1);
  EXPECT_NEAR(points.rbegin()->values().at("residual") / solved.outputs().at("residual"), 1, 1e-4);

  EXPECT_THAT(outcomes[1].result.flags(), Contains("not_converged"));
  EXPECT_NEAR(outcomes[1].result.outputs().at("residual"), points[3].values().at("residual"), 1e-9);

  EXPECT_THAT(outcomes[2].result.flags(), Contains("breakdown"));
  EXPECT_NEAR(outcomes[2].result.outputs().at("residual"), std::sqrt(0.5), 1e-12);

  EXPECT_THAT(dense(*parse(outcomes[3].artifacts.at("solution.mtx"))),
              testing::Pointwise(testing::DoubleNear(1e186), {3e200, -0.5e200}));
  EXPECT_EQ(outcomes[4].result.outputs().at("iterations"), 0);
  EXPECT_EQ(outcomes[4].result.outputs().at("residual"), 0);
}

TEST_P(BicgstabConformance, JacobiSolvesABadlyScaledComplexSystemQuickly) {
  const auto request =
      quick_solve({{"preconditioner", "jacobi"}, {"tolerance", "1e-12"}}, badly_scaled(true));
  for (const test::CaseOutcome& outcome : run_all_variants("bicgstab", {request})) {
    expect_standard_solution(outcome, 1e-6);
    EXPECT_LT(outcome.result.outputs().at("iterations"), 15);
  }
}

TEST_P(BicgstabConformance, TheBridgeAndFp32AreValidButDoNotConverge) {
  if (GetParam().backend == "opencl" && GetParam().kind == v1::DEVICE_KIND_CPU) {
    GTEST_SKIP() << "skipped: PoCL would take long to compile the same kernels for other types";
  }
  const auto outcomes = run_all_variants(
      "bicgstab",
      {quick_solve({{"matrix", "bridge"}, {"span", "1280"}, {"preconditioner", "jacobi"}}),
       quick_solve({{"grid", "11"}, {"precision", "fp32"}}),
       quick_solve({{"precision", "fp32"}, {"preconditioner", "jacobi"}, {"tolerance", "1e-10"}},
                   badly_scaled(false))});
  for (const test::CaseOutcome& outcome : outcomes) {
    EXPECT_THAT(outcome.result.flags(), Contains("not_converged")) << test::label(outcome.result);
  }
  EXPECT_NE(outcomes.at(0).artifacts.at("bridge.vtk"),
            outcomes.at(0).artifacts.at("bridge-displaced.vtk"));
  EXPECT_LT(outcomes.at(1).result.outputs().at("residual"), 1e-4);
}

INSTANTIATE_TEST_SUITE_P(, BicgstabConformance, test::every_place(),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::spmv
