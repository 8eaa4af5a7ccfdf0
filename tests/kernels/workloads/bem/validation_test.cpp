#include "kernels/workloads/bem/validation.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <set>

#include "kernels/harness/base/random.h"
#include "tests/kernels/workloads/bem/on_sphere.h"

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

bool meets(const Lattice& lattice, std::size_t row, std::size_t column) {
  return column % lattice.period() == lattice.first_column(row);
}

TEST(BemValidation, TheSampleMeetsEveryTileAndDiffersFromRunToRun) {
  harness::Random random(1);
  std::set<std::size_t> shifts;
  for (int run = 0; run < 300; ++run) {
    const std::size_t size = 32 + random.below(20000);
    const Lattice lattice(size);
    const std::size_t top = random.below(size - 31);
    const std::size_t left = random.below(size - 31);
    bool is_met = false;
    for (std::size_t i = 0; i < std::size_t{32} * 32; ++i) {
      is_met = is_met || meets(lattice, top + i / 32, left + i % 32);
    }
    EXPECT_TRUE(is_met) << size;
    shifts.insert(Lattice(4098).first_column(0));
  }
  EXPECT_GT(shifts.size(), 100);
}

TEST(BemValidation, TheSampleMeetsOneOfAThousandthOfTheEntriesNinetyNineTimesInAHundred) {
  harness::Random random(1);
  for (const std::size_t size : {66, 258, 1026, 4098}) {
    // Over every shift, so that the outcome is the same each time.
    const Lattice lattice(size);
    const std::size_t period = lattice.period();
    const std::size_t rounds = std::max<std::size_t>(1, 4000 / period);
    std::size_t caught = 0;
    for (std::size_t round = 0; round < rounds; ++round) {
      std::set<std::size_t> catching_shifts;
      for (std::size_t wrong = 0; wrong <= size * size / 1000; ++wrong) {
        const std::size_t row = random.below(size);
        catching_shifts.insert((random.below(size) + period - lattice.first_column(row)) % period);
      }
      caught += catching_shifts.size();
    }
    EXPECT_GE(100 * caught, 99 * rounds * period) << size;
  }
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
