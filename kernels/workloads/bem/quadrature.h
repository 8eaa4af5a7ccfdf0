#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/workloads/bem/surface.h"

namespace benchd::bem {

using Barycentric = std::array<double, 3>;

// A rule's weights add up to 1, and so leave out the areas.
struct RulePoint {
  Barycentric at;
  double weight;
};

struct PairPoint {
  Barycentric test;
  Barycentric trial;
  double weight;
};

// Six points, of degree 4.
const std::vector<RulePoint>& regular_rule();

// Its value is the number of shared vertices.
enum class Contact : std::uint8_t { apart, vertex, edge, same };

// The product of two regular rules, or Sauter and Schwab's of order 4.
const std::vector<PairPoint>& pair_rule(Contact contact);

// Two triangles, with their corners in the order that the pair's rule expects: shared ones first.
struct Pair {
  int test;
  int trial;
  Contact contact;
  Corners test_corners;
  Corners trial_corners;
};

Pair pair_of(const Mesh& mesh, int test, int trial);

}  // namespace benchd::bem
