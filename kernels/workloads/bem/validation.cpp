#include "kernels/workloads/bem/validation.h"

#include <algorithm>

#include "common/error.h"
#include "kernels/harness/base/random.h"

namespace benchd::bem {
namespace {

// An entry near the diagonal takes up to 30,000 Green's functions, another one about 1,000, and a
// point six for each triangle.
constexpr std::size_t touching_row_count = 4;
constexpr std::size_t sampled_point_count = 16;
constexpr std::size_t scaled_point_count = 4;
constexpr std::size_t most_waiting_samples = 1 << 16;

// 72 x 72 samples miss 0.1% of the entries once in 180 times.
constexpr std::size_t least_squares_along = 72;
constexpr std::size_t largest_square = 32;

bool is_finite(Complex z) { return std::isfinite(z.real() + z.imag()); }

void add_error(Complex found, const Expected& expected, harness::WorstError& worst) {
  if (!std::isfinite(expected.scale)) {
    fail(ErrorKind::invalid_input,
         "the reference is not finite: triangles cross, or a point lies on the surface");
  }
  worst.add(std::abs(found - expected.value), expected.scale);
}

}  // namespace

// The period has no factor in common with the side, so every column is met too.
Lattice::Lattice(std::size_t size)
    : side_(std::clamp<std::size_t>(size / least_squares_along, 1, largest_square)),
      period_(std::max<std::size_t>(1, side_ * side_ - 1)),
      shift_(harness::fresh_seed() % period_) {}

MatrixSurvey::MatrixSurvey(const Space& space, const Reference& reference)
    : space_(space),
      reference_(reference),
      u_(u_coefficients(space)),
      v_(v_coefficients(space)),
      touching_rows_(harness::sample_indices(space.size(), touching_row_count)),
      lattice_(space.size()) {}

void MatrixSurvey::add_row(int row, std::span<const Complex> entries) {
  double squares = 0;
  double largest = largest_;
  Complex product;
  for (std::size_t column = 0; column < entries.size(); ++column) {
    const Complex entry = entries[column];
    squares += entry.real() * entry.real() + entry.imag() * entry.imag();
    product += entry * v_[column];
    largest = std::max({largest, std::abs(entry.real()), std::abs(entry.imag())});
  }
  squares_ += squares;
  largest_ = largest;
  trace_ += entries[row];
  bilinear_ += u_[row] * product;
  if (!std::isfinite(squares) && !not_finite_) {
    sampled_.add(std::numeric_limits<double>::quiet_NaN(), 1);
    const auto column = std::ranges::find_if_not(entries, is_finite) - entries.begin();
    not_finite_ = Sample{.row = row, .column = static_cast<int>(column % std::ssize(entries))};
  }

  if (std::ranges::binary_search(touching_rows_, static_cast<std::size_t>(row))) {
    for (const int column : touching_columns(row)) {
      touching_samples_.push_back({row, column, entries[column]});
    }
  }
  for (std::size_t column = lattice_.first_column(row); column < entries.size();
       column += lattice_.period()) {
    samples_.push_back({row, static_cast<int>(column), entries[column]});
  }
  if (samples_.size() >= most_waiting_samples || row + 1 == space_.size()) {
    compare(touching_samples_, touching_);
    compare(samples_, sampled_);
  }
}

void MatrixSurvey::compare(std::vector<Sample>& samples, harness::WorstError& worst) const {
  std::vector<Expected> expected(samples.size());
#pragma omp parallel for schedule(dynamic, 4)
  for (std::size_t i = 0; i < samples.size(); ++i) {
    expected[i] = reference_.entry(samples[i].row, samples[i].column);
  }
  for (std::size_t i = 0; i < samples.size(); ++i) {
    add_error(samples[i].found, expected[i], worst);
  }
  samples.clear();
}

bool MatrixSurvey::is_singular(bool is_fp64) const {
  if (!not_finite_) {
    return false;
  }
  const double doubt =
      tolerance(is_fp64) * reference_.entry(not_finite_->row, not_finite_->column).scale;
  return !std::isfinite(doubt) ||
         doubt > reference_.entry(not_finite_->row, not_finite_->row).scale;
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
  if (!std::ranges::all_of(field, is_finite)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const std::size_t components = field.size() / points.size();
  harness::WorstError worst;
  for (const std::size_t point : harness::sample_indices(points.size(), sampled_point_count)) {
    const auto expected = reference.field(coefficients, points[point]);
    for (std::size_t c = 0; c < components; ++c) {
      add_error(field[point * components + c], expected[c], worst);
    }
  }
  return worst.value();
}

double field_scale(const Reference& reference, const std::vector<double>& coefficients,
                   const std::vector<Vec3>& points) {
  double scale = 0;
  for (const std::size_t point : harness::sample_indices(points.size(), scaled_point_count)) {
    scale = std::max(scale, reference.field(coefficients, points[point])[0].scale);
  }
  return scale;
}

bool is_singular(const Reference& reference, const Mesh& mesh,
                 const std::vector<double>& coefficients, const std::vector<Vec3>& points,
                 const std::vector<Complex>& field, bool is_fp64) {
  const std::size_t index = std::ranges::find_if_not(field, is_finite) - field.begin();
  if (index == field.size()) {
    return false;
  }
  const Vec3& point = points[index / (field.size() / points.size())];
  const Expected expected = reference.field(coefficients, point)[0];
  const double doubt = tolerance(is_fp64) * expected.scale;
  return any_near_surface(mesh, {point}) &&
         (!std::isfinite(doubt) || doubt > std::abs(expected.value) / 10);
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
