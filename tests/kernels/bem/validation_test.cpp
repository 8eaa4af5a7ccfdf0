#include "kernels/bem/validation.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "tests/kernels/bem/on_sphere.h"

namespace benchd::bem {
namespace {

// Of the electric matrix, after `damage` has had each row.
std::array<double, 2> errors_after(const std::function<void(int, std::vector<Complex>&)>& damage) {
  OnSphere sphere(2, 4);
  const Reference reference(sphere.space, sphere.setup.op, 1);
  MatrixSurvey survey(sphere.space, reference);
  sphere.read_matrix([&](int row, std::span<const Complex> entries) {
    std::vector<Complex> damaged(entries.begin(), entries.end());
    damage(row, damaged);
    survey.add_row(row, damaged);
  });
  return {survey.touching_error(), survey.sampled_error()};
}

TEST(BemValidation, ADiagonalThatIsSlightlyOffFails) {
  EXPECT_THAT(errors_after([](int, auto&) {}), testing::Each(testing::Lt(tolerance(true))));
  EXPECT_GT(errors_after([](int row, auto& entries) { entries[row] *= 1.0001; })[0],
            tolerance(false));
}

TEST(BemValidation, AWrongLowerTriangleFails) {
  const auto halve_below = [](int row, auto& entries) {
    for (int column = 0; column < row; ++column) {
      entries[column] /= 2;
    }
  };
  EXPECT_GT(errors_after(halve_below)[1], tolerance(false));
}

TEST(BemValidation, OneUnwrittenEntryAnywhereFails) {
  const auto poison = [](int row, auto& entries) { entries[77] *= row == 101 ? std::nan("") : 1; };
  EXPECT_TRUE(std::isnan(errors_after(poison)[1]));
}

TEST(BemValidation, AFieldThatIsSlightlyOffFails) {
  OnSphere sphere(2, 2);
  const Reference reference(sphere.space, sphere.setup.op, 1);
  const std::vector<double> ones(sphere.space.size(), 1);
  const std::vector<Vec3> points = make_points(100, 1);
  std::vector<Complex> field = sphere.field(ones, points);
  EXPECT_LT(field_error(reference, ones, points, field), tolerance(true));
  field.back() *= 1.0001;
  EXPECT_GT(field_error(reference, ones, points, field), tolerance(false));
}

}  // namespace
}  // namespace benchd::bem
