#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/harness/base/vec3.h"

namespace benchd::bem {

using harness::Vec3;
// Counter-clockwise from outside. An edge is known by the corner opposite it.
using Corners = std::array<int, 3>;
inline constexpr int none = -1;

struct Mesh {
  std::vector<Vec3> vertices;
  std::vector<Corners> triangles;

  [[nodiscard]] const Vec3& corner(int triangle, int c) const {
    return vertices[triangles[triangle][c % 3]];
  }
  // Outward, and as long as the triangle's area.
  [[nodiscard]] Vec3 area_vector(int triangle) const;
  [[nodiscard]] double edge_length(int triangle, int c) const;
  [[nodiscard]] int size() const { return static_cast<int>(triangles.size()); }
};

// A refined octahedron, with its vertices moved to the unit sphere after the last refinement.
Mesh make_sphere(unsigned level);

// Uniformly random, at radius 0.5.
std::vector<Vec3> make_points(std::size_t count, std::uint64_t seed);

// One triangle's side of an edge.
struct HalfEdge {
  // The edge's vertices, the lower first.
  std::array<int, 2> ends;
  int triangle;
  int corner;
  bool runs_upward;
};

// Those of one edge are consecutive, in the order of their triangles.
std::vector<HalfEdge> sorted_half_edges(const Mesh& mesh);

// A ball around a mesh. Kernels work in its units, so that fp32 serves a mesh of any size or place.
struct Frame {
  Vec3 centre;
  // A power of two, near half the mesh's width.
  double unit = 1;

  [[nodiscard]] Vec3 local(const Vec3& point) const { return (1 / unit) * (point - centre); }
};

// A mesh with at most two triangles on an edge, and how they are joined.
struct Surface {
  explicit Surface(Mesh checked);

  Mesh mesh;
  Frame frame;
  // For each triangle: across each edge, or none.
  std::vector<Corners> neighbours;
  // Every triangle once, in strips: most share an edge with the one before.
  std::vector<int> path;
};

// The sizes from which work and memory follow. Pairs are ordered.
struct Census {
  std::uint64_t triangles;
  std::uint64_t vertices;
  std::uint64_t inner_edges;
  std::uint64_t vertex_pairs;

  [[nodiscard]] std::uint64_t touching_pairs() const {
    return triangles + 2 * inner_edges + vertex_pairs;
  }
  [[nodiscard]] std::uint64_t unknowns(bool uses_rwg) const {
    return uses_rwg ? inner_edges : vertices;
  }
  [[nodiscard]] double regular_evaluations() const;
  [[nodiscard]] double singular_evaluations() const;
  bool operator==(const Census&) const = default;
};

Census take_census(const Surface& surface);
// Without building it.
Census sphere_census(unsigned level);

}  // namespace benchd::bem
