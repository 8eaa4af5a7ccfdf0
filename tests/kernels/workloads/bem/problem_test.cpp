#include <gmock/gmock.h>

#include <numbers>
#include <numeric>

#include "kernels/workloads/bem/packed.h"
#include "tests/kernels/workloads/bem/on_sphere.h"

namespace benchd::bem {
namespace {

using std::numbers::pi;
constexpr Complex i_unit{0, 1};

TEST(BemSurface, TheSpheresCensusIsThatOfItsMesh) {
  for (unsigned level = 0; level <= 3; ++level) {
    EXPECT_EQ(take_census(Surface(make_sphere(level))), sphere_census(level));
  }
  EXPECT_EQ(sphere_census(5).regular_evaluations() + sphere_census(5).singular_evaluations(),
            2'493'851'328);
}

TEST(BemSurface, ThePathHasEveryTriangleOnceAndSeldomJumps) {
  const Surface surface(make_sphere(4));
  std::vector<int> all(surface.mesh.size());
  std::iota(all.begin(), all.end(), 0);
  EXPECT_TRUE(std::ranges::is_permutation(surface.path, all));
  int jumps = 0;
  for (std::size_t i = 1; i < all.size(); ++i) {
    jumps +=
        std::ranges::count(surface.neighbours[surface.path[i - 1]], surface.path[i]) == 0 ? 1 : 0;
  }
  EXPECT_LT(jumps, surface.mesh.size() / 10);
}

TEST(BemPacking, ChunksOfOneRoundShareNoRow) {
  const Surface surface(make_sphere(3));
  const PackedMatrix packed =
      pack_matrix(Space(surface, false), {operators[0]}, {.lane_count = 8, .threads = 4});
  const int length = 3 * packed.sizes.chunk_length;
  std::size_t chunk_count = 0;
  for (const std::vector<int>& chunks : packed.rounds) {
    std::map<int, int> owners;
    for (const int chunk : chunks) {
      for (int i = chunk * length; i < (chunk + 1) * length; ++i) {
        ASSERT_EQ(owners.emplace(packed.unknowns[i], chunk).first->second, chunk);
      }
    }
    chunk_count += chunks.size();
  }
  EXPECT_EQ(chunk_count * length, 3 * surface.path.size());
}

Vec3 upward(Vec3 /*point*/) { return {0, 0, 1}; }
Vec3 swirling(Vec3 point) { return {-point.y, point.x, 0}; }

// Riccati-Bessel functions of order 1.
double psi(double t) { return std::sin(t) / t - std::cos(t); }
Complex zeta(double t) { return -std::exp(i_unit * t) * (1.0 + i_unit / t); }

// Bempp-cl's errors, at levels 2, 3 and 4, are given to two digits.
void expect_errors(const std::array<double, 3>& expected,
                   const std::function<double(unsigned)>& error_at) {
  for (unsigned level = 2; level <= 4; ++level) {
    EXPECT_NEAR(error_at(level) / expected[level - 2], 1, 0.05) << "at level " << level;
  }
}

TEST(BemAnalytic, MatricesConvergeToTheSpheresClosedForms) {
  const Complex wave = std::exp(i_unit) * std::sin(1.0);
  const double psi_slope = std::cos(1.0);
  const Complex zeta_slope = std::exp(i_unit);
  const std::array<Complex, 6> exact{
      4 * pi,
      -2 * pi,
      4 * pi * wave,
      2 * pi + 4 * pi * (i_unit - 1.0) * wave,
      8 * pi / 3 * psi_slope * zeta_slope,
      -4 * pi / 3 * i_unit * (psi_slope * zeta(1) + psi(1) * zeta_slope)};
  const std::array<std::array<double, 3>, 6> errors{{{6.9e-2, 1.8e-2, 4.6e-3},
                                                     {4.9e-2, 1.3e-2, 3.3e-3},
                                                     {6.5e-2, 1.7e-2, 4.3e-3},
                                                     {6.4e-2, 1.7e-2, 4.3e-3},
                                                     {5.5e-2, 1.4e-2, 3.7e-3},
                                                     {1.1e-1, 2.9e-2, 7.5e-3}}};
  for (std::size_t op = 0; op < operators.size(); ++op) {
    SCOPED_TRACE(operators[op].name);
    expect_errors(errors[op], [&](unsigned level) {
      OnSphere sphere(level, op);
      const std::vector<double> left = sphere.coefficients(upward);
      const std::vector<double> right =
          sphere.coefficients(operators[op].uses_gradient ? swirling : upward);
      Complex form;
      sphere.read_matrix([&](int row, std::span<const Complex> entries) {
        form += left[row] * std::inner_product(entries.data(), entries.data() + entries.size(),
                                               right.data(), Complex());
      });
      return std::abs(form / exact[op] - 1.0);
    });
  }
}

TEST(BemAnalytic, PotentialsConvergeToTheSpheresClosedForms) {
  const Vec3 inside{0.24, -0.32, 0.3};
  const Complex wave = std::exp(i_unit) * std::sin(0.5) / 0.5;
  const Complex swirl = -zeta(1) * psi(0.5) / 0.25;
  const std::array<std::vector<Complex>, 6> exact{{{1},
                                                   {-1},
                                                   {wave},
                                                   {(i_unit - 1.0) * wave},
                                                   {-inside.y * swirl, inside.x * swirl, 0},
                                                   {0, 0, 2.0 * i_unit * zeta(1) / 3.0}}};
  const std::array<std::array<double, 3>, 6> errors{{{1.9e-2, 5.1e-3, 1.3e-3},
                                                     {6.7e-5, 6.7e-7, 1.1e-8},
                                                     {3.6e-2, 9.4e-3, 2.4e-3},
                                                     {2.1e-2, 5.5e-3, 1.4e-3},
                                                     {4.0e-2, 1.1e-2, 2.7e-3},
                                                     {4.7e-2, 1.2e-2, 3.1e-3}}};
  for (std::size_t op = 0; op < operators.size(); ++op) {
    SCOPED_TRACE(operators[op].name);
    expect_errors(errors[op], [&](unsigned level) {
      OnSphere sphere(level, op);
      const std::vector<Complex> field =
          sphere.field(sphere.coefficients(swirling), {op == 5 ? Vec3{} : inside});
      double error = 0;
      double size = 0;
      for (std::size_t c = 0; c < field.size(); ++c) {
        error += std::norm(field[c] - exact[op][c]);
        size += std::norm(exact[op][c]);
      }
      return std::sqrt(error / size);
    });
  }
}

}  // namespace
}  // namespace benchd::bem
