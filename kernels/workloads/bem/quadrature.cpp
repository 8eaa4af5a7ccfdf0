#include "kernels/workloads/bem/quadrature.h"

#include <algorithm>

#include "kernels/workloads/bem/portable/layout.h"

namespace benchd::bem {
namespace {

std::vector<PairPoint> product_rule() {
  std::vector<PairPoint> rule;
  for (const RulePoint& x : regular_rule()) {
    for (const RulePoint& y : regular_rule()) {
      rule.push_back({x.at, y.at, x.weight * y.weight});
    }
  }
  return rule;
}

// One point of a region, before it is drawn towards the first corner by xi.
struct Region {
  std::array<double, 2> test;
  std::array<double, 2> trial;
  double factor;
  bool is_mirrored;
};

std::vector<Region> regions(Contact contact, double a, double b, double c) {
  if (contact == Contact::same) {
    return {{{1, 1 - a + a * b}, {1 - a * b * c, 1 - a}, a * a * b, true},
            {{1, a * (1 - b + b * c)}, {1 - a * b, a * (1 - b)}, a * a * b, true},
            {{1, a * (1 - b)}, {1 - a * b * c, a * (1 - b * c)}, a * a * b, true}};
  }
  if (contact == Contact::edge) {
    return {{{1, a * c}, {1 - a * b, a * (1 - b)}, a * a, false},
            {{1, a}, {1 - a * b * c, a * b * (1 - c)}, a * a * b, true},
            {{1 - a * b, a * (1 - b)}, {1, a * b * c}, a * a * b, false},
            {{1 - a * b * c, a * (1 - b * c)}, {1, a * b}, a * a * b, false}};
  }
  return {{{1, a}, {b, b * c}, b, true}};
}

std::vector<PairPoint> singular_rule(Contact contact) {
  constexpr std::array nodes{0.069431844202974, 0.330009478207572, 0.669990521792428,
                             0.930568155797026};
  constexpr std::array weights{0.173927422568727, 0.326072577431273, 0.326072577431273,
                               0.173927422568727};
  std::vector<PairPoint> rule;
  for (std::size_t i = 0; i < 256; ++i) {
    const std::array digits{i % 4, i / 4 % 4, i / 16 % 4, i / 64};
    const double xi = nodes[digits[0]];
    double weight = 4 * xi * xi * xi;
    for (const std::size_t digit : digits) {
      weight *= weights[digit];
    }
    const auto place = [xi](const std::array<double, 2>& st) {
      return Barycentric{1 - xi * st[0], xi * (st[0] - st[1]), xi * st[1]};
    };
    for (const Region& region :
         regions(contact, nodes[digits[1]], nodes[digits[2]], nodes[digits[3]])) {
      rule.push_back({place(region.test), place(region.trial), weight * region.factor});
      if (region.is_mirrored) {
        rule.push_back({place(region.trial), place(region.test), weight * region.factor});
      }
    }
  }
  return rule;
}

}  // namespace

const std::vector<RulePoint>& regular_rule() {
  static const std::vector<RulePoint> rule = [] {
    std::vector<RulePoint> points;
    for (const auto& [own, other, weight] :
         {std::array{BEM_INNER_OWN, BEM_INNER_OTHER, BEM_INNER_WEIGHT},
          std::array{BEM_OUTER_OWN, BEM_OUTER_OTHER, BEM_OUTER_WEIGHT}}) {
      for (std::size_t c = 0; c < 3; ++c) {
        points.push_back({{other, other, other}, weight});
        points.back().at[c] = own;
      }
    }
    return points;
  }();
  return rule;
}

const std::vector<PairPoint>& pair_rule(Contact contact) {
  static const std::array rules{product_rule(), singular_rule(Contact::vertex),
                                singular_rule(Contact::edge), singular_rule(Contact::same)};
  return rules[static_cast<std::size_t>(contact)];
}

Pair pair_of(const Mesh& mesh, int test, int trial) {
  Pair pair{.test = test, .trial = trial, .test_corners = {0, 1, 2}, .trial_corners = {0, 1, 2}};
  const Corners& vertices = mesh.triangles[test];
  int shared = 0;
  for (int c = 0; c < 3; ++c) {
    const auto twin = std::ranges::find(vertices, mesh.triangles[trial][c]) - vertices.begin();
    if (twin < 3) {
      std::swap(pair.test_corners[shared], *std::ranges::find(pair.test_corners, twin));
      std::swap(pair.trial_corners[shared], *std::ranges::find(pair.trial_corners, c));
      ++shared;
    }
  }
  pair.contact = static_cast<Contact>(shared);
  return pair;
}

}  // namespace benchd::bem
