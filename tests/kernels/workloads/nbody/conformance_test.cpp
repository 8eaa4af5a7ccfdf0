#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

#include "kernels/workloads/nbody/body_file.h"
#include "tests/kernels/workloads/nbody/helpers.h"

namespace benchd::nbody {
namespace {

using test::CaseOutcome;
using test::CaseRequest;

class NbodyConformance : public test::Conformance {
 protected:
  // In both precisions and, on the CPU, in each instruction set that it has.
  static void expect_reference_run(std::size_t count, double softening, int steps = 3) {
    const std::string input = unequal_bodies(count);
    ReferenceIntegrator reference({.count = count, .dt = 0.002, .softening = softening});
    reference.load(read_bodies({.bytes = input}).bodies);
    for (int step = 0; step < steps; ++step) {
      reference.step();
    }
    const Bodies expected = reference.state().bodies;
    const double potential = potential_energy(expected, softening);

    std::vector<CaseRequest> requests;
    for (const char* precision : {"fp32", "fp64"}) {
      std::ranges::move(
          test::in_every_instruction_set(GetParam(), {{{"precision", precision},
                                                       {"steps", std::to_string(steps)},
                                                       {"dt", "0.002"},
                                                       {"softening", std::to_string(softening)},
                                                       {"save", "true"},
                                                       {"max-time", "0"}},
                                                      input}),
          std::back_inserter(requests));
    }
    for (const CaseOutcome& outcome : run_all_variants("nbody", requests)) {
      SCOPED_TRACE(test::label(outcome.result));
      const double tolerance = outcome.result.params().at("precision") == "fp64" ? 1e-12 : 1e-5;
      EXPECT_NEAR(outcome.result.outputs().at("kinetic") / kinetic_energy(expected), 1, tolerance);
      EXPECT_NEAR(outcome.result.outputs().at("potential") / potential, 1, tolerance);
      expect_same_bodies(read_bodies({.bytes = outcome.artifacts.at("bodies.txt")}), expected,
                         10 * tolerance);
    }
  }

  static void expect_same_bodies(const BodyFile& saved, const Bodies& expected, double tolerance) {
    ASSERT_EQ(saved.bodies.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) {
      ASSERT_EQ(saved.ids[i], std::to_string(i));
      ASSERT_LT(norm(saved.bodies[i].position - expected[i].position), tolerance) << "body " << i;
      ASSERT_LT(norm(saved.bodies[i].velocity - expected[i].velocity), tolerance) << "body " << i;
    }
  }
};

TEST_P(NbodyConformance, TwoBodiesMatchTheReference) { expect_reference_run(2, 0); }

TEST_P(NbodyConformance, FewerBodiesThanATileMatchTheReference) { expect_reference_run(63, 0); }

TEST_P(NbodyConformance, AThousandSoftenedBodiesMatchTheReference) {
  expect_reference_run(1000, 0.0625);
}

// The most that have a warp each on 132 multiprocessors, and one more.
TEST_P(NbodyConformance, TwoThousandBodiesMatchTheReference) {
  expect_reference_run(2112, 0);
  expect_reference_run(2113, 0.0625);
}

// Runs are observed after every tenth, so only longer ones have several steps in a launch.
TEST_P(NbodyConformance, BatchesOfStepsMatchTheReference) {
  if (GetParam().backend != "cuda") {
    GTEST_SKIP() << "skipped: this back end launches each step by itself";
  }
  expect_reference_run(130, 0.0625, 38);
  expect_reference_run(2400, 0.0625, 29);
}

TEST_P(NbodyConformance, OneBodyPastAPowerOfTwoMatchesTheReference) {
  expect_reference_run(4097, 0);
}

TEST_P(NbodyConformance, SoftenedBodiesMayShareAPoint) {
  const CaseRequest request{{{"softening", "0.5"}, {"steps", "0"}, {"max-time", "0"}},
                            "1 0 0 0 0 0 0\n3 0 0 0 0 0 0\n"};
  for (const CaseOutcome& outcome : run_all_variants("nbody", {request})) {
    EXPECT_NEAR(outcome.result.outputs().at("potential"), -6, 1e-5);
  }
}

TEST_P(NbodyConformance, ARunIsTracedFromItsStartToItsLastStep) {
  const CaseRequest request{{{"n", "200"}, {"steps", "25"}, {"max-time", "0"}}};
  for (const CaseOutcome& outcome : run_all_variants("nbody", {request})) {
    const auto& points = outcome.result.trace().points();
    ASSERT_EQ(points.size(), 10);
    EXPECT_NEAR(points[0].values().at("potential"), -0.5, 1e-5);
    EXPECT_EQ(points[9].step(), 25);
    EXPECT_EQ(points[9].values().at("de_over_e0"), outcome.result.outputs().at("de_over_e0"));
    EXPECT_DOUBLE_EQ(outcome.result.metrics().at("interactions_per_s"),
                     200 * 200 / outcome.result.timing().median_s());
  }
}

INSTANTIATE_TEST_SUITE_P(, NbodyConformance, test::every_place_and_port(),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::nbody
