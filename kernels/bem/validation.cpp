#include "kernels/bem/validation.h"

#include <algorithm>

#include "kernels/harness/random.h"

namespace benchd::bem {
namespace {

// An entry near the diagonal takes up to 30,000 Green's functions, another one about 1,000, and a
// point six for each triangle.
constexpr std::size_t touching_row_count = 4;
constexpr std::size_t sampled_row_count = 32;
constexpr std::size_t samples_per_row = 4;
constexpr std::size_t sampled_point_count = 16;

}  // namespace

MatrixSurvey::MatrixSurvey(const Space& space, const Reference& reference)
    : space_(space),
      reference_(reference),
      u_(u_coefficients(space)),
      v_(v_coefficients(space)),
      touching_rows_(harness::sample_indices(space.size(), touching_row_count)),
      sampled_rows_(harness::sample_indices(space.size(), sampled_row_count)) {}

void MatrixSurvey::add_row(int row, std::span<const Complex> entries) {
  double squares = 0;
  Complex product;
  for (std::size_t column = 0; column < entries.size(); ++column) {
    const Complex entry = entries[column];
    squares += entry.real() * entry.real() + entry.imag() * entry.imag();
    product += entry * v_[column];
  }
  squares_ += squares;
  trace_ += entries[row];
  bilinear_ += u_[row] * product;
  if (!std::isfinite(squares)) {
    sampled_.add(std::numeric_limits<double>::quiet_NaN(), 1);
  }

  const auto compare = [&](harness::WorstError& worst, int column) {
    const Expected expected = reference_.entry(row, column);
    worst.add(std::abs(entries[column] - expected.value), expected.scale);
  };
  if (std::ranges::binary_search(touching_rows_, static_cast<std::size_t>(row))) {
    for (const int column : touching_columns(row)) {
      compare(touching_, column);
    }
  }
  if (std::ranges::binary_search(sampled_rows_, static_cast<std::size_t>(row))) {
    harness::Random random(row);
    for (std::size_t i = 0; i < samples_per_row; ++i) {
      compare(sampled_, static_cast<int>(random.below(entries.size())));
    }
  }
}

// The diagonal, and the unknowns of a triangle that shares an edge with one of the row's.
std::vector<int> MatrixSurvey::touching_columns(int row) const {
  const auto [triangle, corner] = reference_.support(row).front();
  const Corners& neighbours = space_.surface().neighbours[triangle];
  const int near = neighbours[(corner + 1) % 3] == none ? triangle : neighbours[(corner + 1) % 3];
  std::vector<int> columns{row};
  for (int c = 0; c < 3; ++c) {
    if (const int column = space_.unknown(near, c); column != none && column != row) {
      columns.push_back(column);
    }
  }
  return columns;
}

double field_error(const Reference& reference, const std::vector<double>& coefficients,
                   const std::vector<Vec3>& points, const std::vector<Complex>& field) {
  if (!std::ranges::all_of(field, [](Complex z) { return std::isfinite(z.real() + z.imag()); })) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const std::size_t components = field.size() / points.size();
  harness::WorstError worst;
  for (const std::size_t point : harness::sample_indices(points.size(), sampled_point_count)) {
    const auto expected = reference.field(coefficients, points[point]);
    for (std::size_t c = 0; c < components; ++c) {
      worst.add(std::abs(field[point * components + c] - expected[c].value), expected[c].scale);
    }
  }
  return worst.value();
}

bool any_near_surface(const Mesh& mesh, const std::vector<Vec3>& points) {
  std::vector<Vec3> along_x = points;
  std::ranges::sort(along_x, {}, &Vec3::x);
  for (int t = 0; t < mesh.size(); ++t) {
    const Vec3 centre = (1.0 / 3) * (mesh.corner(t, 0) + mesh.corner(t, 1) + mesh.corner(t, 2));
    const double radius =
        std::max({norm(mesh.corner(t, 0) - centre), norm(mesh.corner(t, 1) - centre),
                  norm(mesh.corner(t, 2) - centre)});
    if (std::any_of(std::ranges::lower_bound(along_x, centre.x - radius, {}, &Vec3::x),
                    std::ranges::upper_bound(along_x, centre.x + radius, {}, &Vec3::x),
                    [&](const Vec3& point) { return norm(point - centre) <= radius; })) {
      return true;
    }
  }
  return false;
}

}  // namespace benchd::bem
