#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

#include "kernels/harness/io/table_reader.h"
#include "kernels/workloads/bem/mesh_file.h"
#include "kernels/workloads/bem/point_file.h"
#include "kernels/workloads/bem/reference.h"
#include "tests/kernels/workloads/bem/bempp.h"
#include "tests/kernels/workloads/bem/helpers.h"

namespace benchd::bem {
namespace {

using test::CaseOutcome;
using test::CaseRequest;

// A CPU's OpenCL driver takes seconds over each operator, precision and width. It gets this one,
// which uses most of the code, wherever the others add little.
constexpr const char* richest_operator = "maxwell_electric_field";

class BemConformance : public test::Conformance {
 protected:
  static bool compiles_slowly() { return GetParam().name() == test::opencl_cpu.name(); }

  static std::vector<CaseOutcome> run_bem(CaseRequest request, bool every_operator = true) {
    request.params.emplace("max-time", "0");
    if (!every_operator) {
      request.params["operator"] = richest_operator;
    }
    return run_all_variants("bem", {request});
  }

  static void expect_bempp_values(const std::vector<CaseOutcome>& outcomes) {
    for (const CaseOutcome& outcome : outcomes) {
      for (const auto& [quantity, error, tolerance] : test::deviations_from_bempp(outcome.result)) {
        EXPECT_LE(error, tolerance) << quantity << " of " << test::label(outcome.result);
      }
    }
  }

  static CaseRequest bempp_case(const char* precision) {
    return {{{"level", "2"},
             {"wavenumber", "2.5"},
             {"points", "70"},
             {"precision", precision},
             {"max-time", "0"}}};
  }
};

TEST_P(BemConformance, AllTwelveMatchBemppInFp32) {
  const auto outcomes =
      run_all_variants("bem", test::in_every_instruction_set(GetParam(), bempp_case("fp32")));
  EXPECT_EQ(outcomes.size() % 12, 0);
  expect_bempp_values(outcomes);
}

TEST_P(BemConformance, Fp64MatchesBempp) {
  CaseRequest request = bempp_case("fp64");
  if (compiles_slowly()) {
    request.params["operator"] = richest_operator;
  }
  expect_bempp_values(run_all_variants("bem", test::in_every_instruction_set(GetParam(), request)));
}

TEST_P(BemConformance, EveryVectorWidthMatchesBempp) {
  if (GetParam().backend != "opencl") {
    GTEST_SKIP() << "skipped: only OpenCL takes a vector width";
  }
  std::vector<CaseRequest> requests;
  for (const char* width : {"1", "4", "8", "16"}) {
    requests.push_back(bempp_case("fp32"));
    requests.back().params.insert({{"vector-width", width}, {"operator", "laplace_single_layer"}});
  }
  expect_bempp_values(run_all_variants("bem", requests));
}

TEST_P(BemConformance, AWavenumberOfTwentyIsValid) {
  EXPECT_EQ(run_bem({{{"level", "2"}, {"wavenumber", "20"}, {"points", "33"}}}).size(), 12);
}

TEST_P(BemConformance, AnOpenSurfaceMatchesEveryEntryOfTheReference) {
  const std::string input = as_gmsh(open_shell(3, {1, -2, 0.5}));
  const Surface surface(read_mesh({.bytes = input}).mesh);
  const Space space(surface, true);
  const Reference reference(space, operators[4], 1);
  const std::vector<double> u = u_coefficients(space);
  const std::vector<double> v = v_coefficients(space);
  Complex bilinear;
  for (int i = 0; i < space.size(); ++i) {
    for (int j = 0; j < space.size(); ++j) {
      bilinear += u[i] * reference.entry(i, j).value * v[j];
    }
  }
  const v1::Result result = run_bem({{{"kind", "boundary"}}, input}, false).at(0).result;
  const Complex found(result.outputs().at("bilinear_re"), result.outputs().at("bilinear_im"));
  EXPECT_LT(std::abs(found / bilinear - 1.0), 2e-5);
  EXPECT_LT(std::stoi(result.details().at("unknowns")), 75 * 3 / 2);
}

// With under 144 unknowns, validation compares every entry.
TEST_P(BemConformance, TheDoubleLayersFillBothHalvesOfAPatchySurface) {
  const Mesh whole = make_sphere(2);
  Mesh patchy = open_shell();
  patchy.triangles.clear();
  for (std::size_t i = 0; i < 103; ++i) {
    patchy.triangles.push_back(whole.triangles[i * 37 % whole.triangles.size()]);
  }
  for (const char* name : {"laplace_double_layer", "helmholtz_double_layer"}) {
    for (const char* precision : {"fp32", "fp64"}) {
      if (compiles_slowly() && precision == std::string_view("fp64")) {
        continue;
      }
      const CaseRequest request{
          {{"kind", "boundary"}, {"operator", name}, {"precision", precision}, {"max-time", "0"}},
          as_gmsh(patchy)};
      run_all_variants("bem", test::in_every_instruction_set(GetParam(), request));
    }
  }
}

// Some processors estimate fp64's roots in fp32, and one term dominates the first point's sum.
TEST_P(BemConformance, PointsAtAnyDistanceKeepTheirDigitsInFp64) {
  const Mesh mesh = make_sphere(1);
  const Barycentric at = regular_rule()[0].at;
  const Vec3 near = (1 + 1e-4) * (at[0] * mesh.corner(0, 0) + at[1] * mesh.corner(0, 1) +
                                  at[2] * mesh.corner(0, 2));
  CaseRequest request{
      .params = {{"kind", "potential"}, {"level", "1"}, {"precision", "fp64"}, {"max-time", "0"}},
      .files = {
          {"points-file", fmt::format("{} {} {}\n0 0 0\n3 4 5\n9e8 0 0", near.x, near.y, near.z)}}};
  if (compiles_slowly()) {
    request.params["operator"] = richest_operator;
  }
  run_all_variants("bem", test::in_every_instruction_set(GetParam(), request));
}

TEST_P(BemConformance, ATinySurfaceFarFromTheOriginKeepsItsDigitsInFp32) {
  const CaseRequest unit{{{"kind", "boundary"}, {"wavenumber", "1"}}, as_gmsh(open_shell())};
  const CaseRequest tiny{{{"kind", "boundary"}, {"wavenumber", "1e6"}},
                         as_gmsh(open_shell(1e-6, {2, 0, 1}))};
  const auto expected = run_bem(unit);
  const auto found = run_bem(tiny);
  ASSERT_EQ(found.size(), 6);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double factor = operators[i].name.ends_with("single_layer") ? 1e-18 : 1e-12;
    EXPECT_NEAR(found[i].result.outputs().at("frobenius") /
                    expected[i].result.outputs().at("frobenius") / factor,
                1, 1e-5)
        << operators[i].name;
  }
}

TEST_P(BemConformance, ASurfaceAtMapCoordinatesIsValidInFp64) {
  const CaseRequest distant{{{"kind", "boundary"}, {"precision", "fp64"}},
                            as_gmsh(open_shell(1, {5e5, 4e6, 0}))};
  EXPECT_EQ(run_bem(distant).size(), 6);
}

TEST_P(BemConformance, OneTriangleHasScalarOperatorsOnly) {
  const Mesh triangle{{{0, 0, 1}, {1, 0, 1}, {0, 1, 1}}, {{0, 1, 2}}};
  EXPECT_EQ(run_bem({{{"points", "1"}}, as_gmsh(triangle)}).size(), 8);
}

TEST_P(BemConformance, TheSavedFieldIsAtTheUsersPoints) {
  const std::vector<Vec3> points{{0.1, 0, 0.25}, {-3, 4, 5}, {0, 0.5, 0}};
  const CaseOutcome outcome =
      run_bem({.params = {{"kind", "potential"}, {"level", "1"}, {"save", "true"}},
               .files = {{"points-file", "x;y;z\r\n0.1;0;0.25\r\n-3;4;5\r\n0;.5;0"}}},
              false)
          .at(0);
  const harness::InputFile saved{.bytes = outcome.artifacts.at("field.csv")};
  EXPECT_EQ(read_points(saved), points);

  const Surface surface(make_sphere(1));
  const Space space(surface, true);
  harness::TableReader table(saved, {.quantities = {"x", "field2re", "field2im"}});
  for (const Vec3& point : points) {
    const Expected expected =
        Reference(space, operators[4], 1).field(std::vector<double>(space.size(), 1), point)[2];
    const std::vector<double> row = table.next_row().value_or(std::vector<double>(3));
    EXPECT_LT(std::abs(Complex(row[1], row[2]) - expected.value), 2e-6 * expected.scale);
  }
  EXPECT_DOUBLE_EQ(outcome.result.metrics().at("evaluations_per_s"),
                   6 * 32 * 3 / outcome.result.timing().median_s());
}

TEST_P(BemConformance, APointCloseToTheSurfaceIsFlagged) {
  const auto flags_at = [&](const std::string& point) {
    return run_bem({.params = {{"kind", "potential"},
                               {"operator", "laplace_single_layer"},
                               {"level", "3"}},
                    .files = {{"points-file", "0 0 0\n" + point}}},
                   false)
        .at(0)
        .result.flags();
  };
  EXPECT_THAT(flags_at("0.01 0.01 1.01"), testing::Contains("near_surface"));
  EXPECT_THAT(flags_at("0 0 1.5"), testing::Not(testing::Contains("near_surface")));
}

TEST_P(BemConformance, OutputsTooManyWavesAwayAreLeftOut) {
  const v1::Result result = run_bem({.params = {{"kind", "potential"}, {"wavenumber", "1e6"}},
                                     .input = as_gmsh(open_shell(1e-6)),
                                     .files = {{"points-file", "3e-6 0 0"}}},
                                    false)
                                .at(0)
                                .result;
  EXPECT_TRUE(result.outputs().empty());
}

TEST_P(BemConformance, PublishedMeshesAreValid) {
  for (const char* name : {"cuboid_triangle.msh", "sphere.msh", "torus.msh"}) {
    const auto mesh = test::read_test_data(std::string("bem/meshes/") + name);
    if (!mesh) {
      GTEST_SKIP() << "skipped: BENCHD_TEST_DATA is not set";
    }
    EXPECT_FALSE(run_bem({{{"points", "50"}}, *mesh}, !compiles_slowly()).empty());
  }
}

INSTANTIATE_TEST_SUITE_P(, BemConformance, test::every_place(), testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::bem
