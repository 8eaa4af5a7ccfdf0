// The Plummer models of nbabel.org, against fp64 reference values and NBabel's published table of
// energy errors. The files are read from BENCHD_TEST_DATA.

#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>

#include "common/model/json.h"
#include "kernels/workloads/nbody/body_file.h"
#include "tests/kernels/conformance.h"

namespace benchd::nbody {
namespace {

using google::protobuf::Value;

const Value& member(const Value& object, const std::string& name) {
  return object.struct_value().fields().at(name);
}

Vec3 vector_from(const Value& list) {
  const auto& values = list.list_value().values();
  return {values[0].number_value(), values[1].number_value(), values[2].number_value()};
}

bool is_fp64(const v1::Result& result) { return result.params().at("precision") == "fp64"; }

class Nbabel : public test::Conformance {
 protected:
  void SetUp() override {
    test::Conformance::SetUp();
    const auto json = test::read_test_data("nbody/reference.json");
    if (!json) {
      GTEST_SKIP() << "skipped: BENCHD_TEST_DATA is not set";
    }
    parse_json(*json, reference_);
  }

  [[nodiscard]] const Value& reference_for(const std::string& file) const {
    return member(member(reference_, "files"), file);
  }

  [[nodiscard]] std::vector<test::CaseOutcome> run_file(const std::string& file,
                                                        const std::string& steps) const {
    std::vector<test::CaseRequest> requests;
    for (const char* precision : {"fp32", "fp64"}) {
      requests.push_back(
          {{{"precision", precision}, {"steps", steps}, {"save", "true"}, {"max-time", "0"}},
           test::read_test_data("nbody/" + file).value_or("")});
    }
    // On two cores the baseline would need minutes for the longest runs.
    const double count = member(reference_for(file), "n").number_value();
    const bool is_long = count * count * std::stod(steps) > 3e8;
    if (is_long && GetParam().kind == v1::DEVICE_KIND_CPU && !test::wants_slow_tests()) {
      return run_all_variants("nbody", requests, {"classic"});
    }
    return run_all_variants("nbody", requests);
  }

  static void expect_state(const test::CaseOutcome& outcome, const Value& expected) {
    const auto& outputs = outcome.result.outputs();
    const bool fp64 = is_fp64(outcome.result);
    for (const char* energy : {"kinetic", "potential"}) {
      EXPECT_NEAR(outputs.at(energy) / member(expected, energy).number_value(), 1,
                  fp64 ? 1e-11 : 1e-5);
    }
    const Vec3 centre{outputs.at("centre_of_mass_x"), outputs.at("centre_of_mass_y"),
                      outputs.at("centre_of_mass_z")};
    EXPECT_LT(norm(centre - vector_from(member(expected, "centre_of_mass"))), fp64 ? 1e-12 : 1e-5);
    const Vec3 first =
        read_bodies({.bytes = outcome.artifacts.at("bodies.txt")}).bodies[0].position;
    EXPECT_LT(norm(first - vector_from(member(expected, "first_body_position"))),
              fp64 ? 1e-11 : 5e-5);
  }

  void expect_states(const std::string& file, const std::vector<std::string>& steps) const {
    for (const std::string& step : steps) {
      for (const test::CaseOutcome& outcome : run_file(file, step)) {
        SCOPED_TRACE(file + " " + test::label(outcome.result));
        expect_state(outcome, member(member(reference_for(file), "steps"), step));
      }
    }
  }

  // In fp32, an error as small as the rounding can only be bounded.
  void expect_energy_error(const std::string& file, const std::string& steps,
                           double fp32_tolerance) const {
    const double expected =
        member(member(reference_for(file), "abs_de_over_e0"), steps).number_value();
    for (const test::CaseOutcome& outcome : run_file(file, steps)) {
      SCOPED_TRACE(file + " " + test::label(outcome.result));
      const double error = std::abs(outcome.result.outputs().at("de_over_e0"));
      if (!is_fp64(outcome.result) && expected < 1e-5) {
        EXPECT_LT(error, 1e-5);
      } else {
        EXPECT_NEAR(error / expected, 1, is_fp64(outcome.result) ? 1e-6 : fp32_tolerance);
      }
    }
  }

 private:
  Value reference_;
};

TEST_P(Nbabel, TheSmallerModelsMatchForAHundredSteps) {
  for (const char* file : {"input128", "input256", "input1k", "input2k"}) {
    expect_states(file, {"0", "10", "100"});
  }
}

TEST_P(Nbabel, TheLargestModelMatchesAfterTenSteps) { expect_states("input16k", {"10"}); }

TEST_P(Nbabel, ThePublishedEnergyErrorsAreReproducedAt640Steps) {
  for (const char* file : {"input128", "input256", "input1k", "input2k"}) {
    expect_energy_error(file, "640", 0.05);
  }
}

TEST_P(Nbabel, TheFullRunOfAThousandStepsMatches) {
  for (const char* file : {"input128", "input256", "input2k"}) {
    expect_energy_error(file, "1000", 0.1);
  }
}

INSTANTIATE_TEST_SUITE_P(, Nbabel, test::every_place_and_port(), testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::nbody
