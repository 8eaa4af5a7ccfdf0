#include "kernels/workloads/bem/space.h"

#include <algorithm>

namespace benchd::bem {
namespace {

// Across the edge from a to b, in the direction b x a. An edge in line with the origin has none.
double flux(const std::function<Vec3(Vec3)>& field, const Vec3& a, const Vec3& b) {
  const Vec3 across = cross(b, a);
  const double length = norm(across);
  return length > 1e-14 * norm(a) * norm(b) ? dot(field(0.5 * (a + b)), across) / length : 0;
}

}  // namespace

Space::Space(const Surface& surface, bool uses_rwg)
    : surface_(surface), uses_rwg_(uses_rwg), unknowns_(surface.path.size(), {none, none, none}) {
  std::vector<int> of_vertex(mesh().vertices.size(), none);
  for (const int t : surface.path) {
    for (int c = 0; c < 3; ++c) {
      const int neighbour = surface.neighbours[t][c];
      if (!uses_rwg) {
        int& number = of_vertex[mesh().triangles[t][c]];
        number = number == none ? size_++ : number;
        unknowns_[t][c] = number;
      } else if (neighbour != none && unknowns_[t][c] == none) {
        const Corners& beyond = surface.neighbours[neighbour];
        unknowns_[neighbour][std::ranges::find(beyond, t) - beyond.begin()] = size_;
        unknowns_[t][c] = size_++;
      }
    }
  }
}

int Space::sign(int triangle, int corner) const {
  const int neighbour = surface_.neighbours[triangle][corner];
  if (neighbour == none) {
    return 0;
  }
  return triangle < neighbour ? 1 : -1;
}

std::vector<double> Space::coefficients(const std::function<double(Vec3)>& scalar,
                                        const std::function<Vec3(Vec3)>& field) const {
  std::vector<double> values(size_);
  for (int t = 0; t < mesh().size(); ++t) {
    for (int c = 0; c < 3; ++c) {
      if (!uses_rwg_) {
        values[unknown(t, c)] = scalar(mesh().corner(t, c));
      } else if (sign(t, c) > 0) {
        values[unknown(t, c)] = flux(field, mesh().corner(t, c + 1), mesh().corner(t, c + 2));
      }
    }
  }
  return values;
}

std::vector<double> u_coefficients(const Space& space) {
  return space.coefficients(
      [](Vec3 p) {
        const auto [x, y, z] = p;
        return 1 + 2 * x - y + z / 2 + 3 * x * y - z * z + x * x * z;
      },
      [](Vec3 p) {
        const auto [x, y, z] = p;
        return Vec3{1 + y - 2 * z + x * y, 0.5 - 2 * x + z + y * z, -1 + 3 * x + y + x * x};
      });
}

std::vector<double> v_coefficients(const Space& space) {
  return space.coefficients(
      [](Vec3 p) {
        const auto [x, y, z] = p;
        return 0.5 + x + 3 * y - 2 * z + 2 * x * y + y * z + x * y * z;
      },
      [](Vec3 p) {
        const auto [x, y, z] = p;
        return Vec3{2 + 3 * y - z + x * z, 1 - x + 2 * z + y * y, 0.5 + x - y + 2 * x * y};
      });
}

std::vector<Vec3> probe_points() {
  return {{0.1, 0.2, -0.15}, {0.24, -0.32, 0.3}, {1.2, -0.7, 0.9}, {-2, 1.5, -3}};
}

}  // namespace benchd::bem
