#include "kernels/workloads/bem/reference.h"

#include <algorithm>
#include <numbers>

namespace benchd::bem {
namespace {

constexpr Complex imaginary_unit{0, 1};

using Vertices = std::array<Vec3, 3>;

// Seen from a nearby origin, since a mesh may lie so far out that absolute coordinates lose digits.
Vertices corners_of(const Mesh& mesh, int triangle, const Corners& order, const Vec3& origin) {
  return {mesh.corner(triangle, order[0]) - origin, mesh.corner(triangle, order[1]) - origin,
          mesh.corner(triangle, order[2]) - origin};
}

Vec3 point_in(const Vertices& corners, const Barycentric& at) {
  return at[0] * corners[0] + at[1] * corners[1] + at[2] * corners[2];
}

double least_altitude(const Mesh& mesh, int t) {
  return 2 * norm(mesh.area_vector(t)) /
         std::max({mesh.edge_length(t, 0), mesh.edge_length(t, 1), mesh.edge_length(t, 2)});
}

// std::abs guards against overflow, at several times the cost.
double magnitude(Complex z) { return std::sqrt(z.real() * z.real() + z.imag() * z.imag()); }

std::array<double, 3> components_of(const Vec3& v) { return {v.x, v.y, v.z}; }

// A point y of the surface, as seen from x.
struct Source {
  Vec3 offset;
  Vec3 normal;
  double density;
  Vec3 current;
  double divergence;
};

// A potential's integrand is factor (G by_value + slope by_slope).
struct Terms {
  Complex factor = 1;
  Vec3 by_value;
  Vec3 by_slope;
  // The most that by_slope can be at unit distance.
  double strength = 0;
};

Terms terms_of(const Operator& op, double k, const Source& y) {
  if (op.uses_rwg && op.uses_gradient) {
    return {.by_slope = cross(y.offset, y.current), .strength = norm(y.current)};
  }
  if (op.uses_rwg) {
    return {imaginary_unit, k * y.current, (y.divergence / k) * y.offset,
            std::abs(y.divergence / k)};
  }
  if (op.uses_gradient) {
    return {.by_slope = {-dot(y.offset, y.normal) * y.density}, .strength = std::abs(y.density)};
  }
  return {.by_value = {y.density}};
}

}  // namespace

Reference::Reference(const Space& space, const Operator& op, double wavenumber)
    : space_(space),
      mesh_(space.mesh()),
      op_(op),
      k_(op.oscillates ? wavenumber : 0),
      supports_(space.size()) {
  for (int t = 0; t < mesh_.size(); ++t) {
    for (int c = 0; c < 3; ++c) {
      if (space.unknown(t, c) != none) {
        supports_[space.unknown(t, c)].push_back({t, c});
      }
    }
  }
}

Expected Reference::entry(int row, int column) const {
  Expected sum;
  for (const Piece test : support(row)) {
    for (const Piece trial : support(column)) {
      const Expected part = integral(test, trial);
      sum.value += part.value;
      sum.scale += part.scale;
    }
  }
  return sum;
}

Expected Reference::integral(Piece test, Piece trial) const {
  const Pair pair = pair_of(mesh_, test.triangle, trial.triangle);
  const auto test_place =
      std::ranges::find(pair.test_corners, test.corner) - pair.test_corners.begin();
  const auto trial_place =
      std::ranges::find(pair.trial_corners, trial.corner) - pair.trial_corners.begin();
  const double trial_area = norm(mesh_.area_vector(trial.triangle));
  const double areas = norm(mesh_.area_vector(test.triangle)) * trial_area;
  const Vec3 normal = (1 / trial_area) * mesh_.area_vector(trial.triangle);
  const double div_f = rwg_divergence(test);
  const double div_g = rwg_divergence(trial);
  const double altitude =
      std::min(least_altitude(mesh_, test.triangle), least_altitude(mesh_, trial.triangle));

  const Vec3& origin = space_.surface().frame.centre;
  const Vertices tests = corners_of(mesh_, test.triangle, pair.test_corners, origin);
  const Vertices trials = corners_of(mesh_, trial.triangle, pair.trial_corners, origin);
  const Vec3& test_corner = tests[test_place];
  const Vec3& trial_corner = trials[trial_place];
  Expected sum;
  for (const PairPoint& point : pair_rule(pair.contact)) {
    const Vec3 x = point_in(tests, point.test);
    const Vec3 y = point_in(trials, point.trial);
    const double r = norm(x - y);
    const auto [value, slope] = green(r);
    Expected term;
    if (op_.uses_rwg) {
      const Vec3 f = (div_f / 2) * (x - test_corner);
      const Vec3 g = (div_g / 2) * (y - trial_corner);
      const double lengths = std::sqrt(dot(f, f) * dot(g, g));
      term = op_.uses_gradient
                 ? Expected{-slope * dot(f, cross(x - y, g)), magnitude(slope) * r * lengths}
                 : Expected{imaginary_unit * value * (div_f * div_g / k_ - k_ * dot(f, g)),
                            magnitude(value) * (std::abs(div_f * div_g) / k_ + k_ * lengths)};
    } else {
      const double hats = point.test[test_place] * point.trial[trial_place];
      term = op_.uses_gradient
                 ? Expected{-slope * dot(x - y, normal) * hats, magnitude(slope) * r * hats}
                 : Expected{value * hats, magnitude(value) * hats};
    }
    sum.value += point.weight * areas * term.value;
    sum.scale +=
        point.weight * areas * term.scale *
        sensitivity(pair.contact == Contact::apart ? r : altitude, space_.surface().frame.unit);
  }
  return sum;
}

std::array<Expected, 3> Reference::field(const std::vector<double>& coefficients,
                                         const Vec3& point) const {
  const Frame& frame = space_.surface().frame;
  const Vec3 x = point - frame.centre;
  const double reach = std::max(frame.unit, norm(x));
  // Long sums would lose the last digits that fp64 is checked to.
  std::array<std::complex<long double>, 3> sums{};
  double scale = 0;
  for (int t = 0; t < mesh_.size(); ++t) {
    const double area = norm(mesh_.area_vector(t));
    const Vec3 normal = (1 / area) * mesh_.area_vector(t);
    std::array<double, 3> own{};
    std::array<double, 3> divergences{};
    for (int c = 0; c < 3; ++c) {
      own[c] = space_.unknown(t, c) == none ? 0 : coefficients[space_.unknown(t, c)];
      divergences[c] = op_.uses_rwg ? own[c] * rwg_divergence({t, c}) : 0;
    }
    const double divergence = divergences[0] + divergences[1] + divergences[2];
    for (const auto& [at, weight] : regular_rule()) {
      const Vec3 y = point_in(corners_of(mesh_, t, {0, 1, 2}, frame.centre), at);
      const double density = own[0] * at[0] + own[1] * at[1] + own[2] * at[2];
      Vec3 current;
      for (int c = 0; c < 3; ++c) {
        current += (divergences[c] / 2) * (y - (mesh_.corner(t, c) - frame.centre));
      }
      const double r = norm(x - y);
      const auto [value, slope] = green(r);
      const Terms terms = terms_of(op_, k_, {x - y, normal, density, current, divergence});
      const auto by_value = components_of(terms.by_value);
      const auto by_slope = components_of(terms.by_slope);
      for (std::size_t i = 0; i < op_.components(); ++i) {
        sums[i] += weight * area * terms.factor * (value * by_value[i] + slope * by_slope[i]);
      }
      scale += weight * area * sensitivity(r, reach) *
               (magnitude(value) * norm(terms.by_value) + magnitude(slope) * r * terms.strength);
    }
  }
  return {{{Complex(sums[0]), scale}, {Complex(sums[1]), scale}, {Complex(sums[2]), scale}}};
}

std::array<Complex, 2> Reference::green(double r) const {
  const double inverse = 1 / r;
  const double size = inverse * (std::numbers::inv_pi / 4);
  const Complex value = k_ == 0 ? size : std::polar(size, k_ * r);
  return {value, Complex(-1, k_ * r) * value * (inverse * inverse)};
}

double Reference::rwg_divergence(Piece piece) const {
  return space_.sign(piece.triangle, piece.corner) *
         mesh_.edge_length(piece.triangle, piece.corner) / norm(mesh_.area_vector(piece.triangle));
}

// The tolerances are some 300 roundings, which leaves 6 for each of the coordinates'.
double Reference::sensitivity(double gap, double reach) const {
  return 1 + (reach / gap + k_ * reach) * 0.02;
}

}  // namespace benchd::bem
