#pragma once

#include <functional>
#include <vector>

#include "kernels/workloads/bem/surface.h"

namespace benchd::bem {

// A basis on a surface, which must outlive it. A P1 function belongs to a corner's vertex, and an
// RWG function to the edge opposite. Unknowns are numbered along the surface's path.
class Space {
 public:
  Space(const Surface& surface, bool uses_rwg);

  [[nodiscard]] const Surface& surface() const { return surface_; }
  [[nodiscard]] const Mesh& mesh() const { return surface_.mesh; }
  [[nodiscard]] int size() const { return size_; }
  // None for an open edge.
  [[nodiscard]] int unknown(int triangle, int corner) const { return unknowns_[triangle][corner]; }
  // Of an RWG function: 1 on the earlier of its triangles, -1 on the later, and 0 on an open edge.
  [[nodiscard]] int sign(int triangle, int corner) const;

  // The coefficients that stand for a scalar function in P1, or for a vector field in RWG.
  [[nodiscard]] std::vector<double> coefficients(const std::function<double(Vec3)>& scalar,
                                                 const std::function<Vec3(Vec3)>& field) const;

 private:
  const Surface& surface_;
  bool uses_rwg_;
  int size_ = 0;
  std::vector<Corners> unknowns_;
};

// The fixed polynomials and points at which results are summarised.
std::vector<double> u_coefficients(const Space& space);
std::vector<double> v_coefficients(const Space& space);
std::vector<Vec3> probe_points();

}  // namespace benchd::bem
