#include "kernels/workloads/bem/surface.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "kernels/harness/base/random.h"

namespace benchd::bem {
namespace {

void refine(Mesh& mesh) {
  std::unordered_map<std::uint64_t, int> midpoints(2 * mesh.triangles.size());
  const auto midpoint = [&](int a, int b) {
    const auto key =
        static_cast<std::uint64_t>(std::min(a, b)) << 32U | static_cast<unsigned>(std::max(a, b));
    const auto [found, is_new] = midpoints.emplace(key, static_cast<int>(mesh.vertices.size()));
    if (is_new) {
      mesh.vertices.push_back(0.5 * (mesh.vertices[a] + mesh.vertices[b]));
    }
    return found->second;
  };
  std::vector<Corners> finer;
  for (const auto& [a, b, c] : mesh.triangles) {
    const int ab = midpoint(a, b);
    const int bc = midpoint(b, c);
    const int ca = midpoint(c, a);
    finer.insert(finer.end(), {{a, ab, ca}, {ab, b, bc}, {bc, c, ca}, {ab, bc, ca}});
  }
  mesh.triangles = std::move(finer);
}

Frame frame_around(const std::vector<Vec3>& vertices) {
  Vec3 low = vertices.front();
  Vec3 high = low;
  for (const Vec3& v : vertices) {
    low = {std::min(low.x, v.x), std::min(low.y, v.y), std::min(low.z, v.z)};
    high = {std::max(high.x, v.x), std::max(high.y, v.y), std::max(high.z, v.z)};
  }
  const Vec3 width = high - low;
  return {.centre = 0.5 * (low + high),
          .unit = std::exp2(std::round(std::log2(std::max({width.x, width.y, width.z}) / 2)))};
}

std::vector<Corners> find_neighbours(const Mesh& mesh) {
  std::vector<Corners> neighbours(mesh.triangles.size(), {none, none, none});
  const std::vector<HalfEdge> sides = sorted_half_edges(mesh);
  for (std::size_t i = 1; i < sides.size(); ++i) {
    if (sides[i - 1].ends == sides[i].ends) {
      neighbours[sides[i].triangle][sides[i].corner] = sides[i - 1].triangle;
      neighbours[sides[i - 1].triangle][sides[i - 1].corner] = sides[i].triangle;
    }
  }
  return neighbours;
}

// Each step goes to the neighbour that lies closest against what is already walked, so that the
// path winds round its own side and leaves few triangles cut off.
class Walk {
 public:
  explicit Walk(const Surface& surface) : surface_(surface) {}

  std::vector<int> path() {
    std::vector<int> order;
    for (int start = 0; start < surface_.mesh.size(); ++start) {
      passed_by_.push_back(start);
      while (!passed_by_.empty()) {
        int triangle = passed_by_.back();
        passed_by_.pop_back();
        for (; is_open(triangle); triangle = step_from(triangle)) {
          order.push_back(triangle);
        }
      }
    }
    return order;
  }

 private:
  [[nodiscard]] bool is_open(int triangle) const { return triangle != none && !walked_[triangle]; }

  [[nodiscard]] std::ptrdiff_t freedom(int triangle) const {
    return std::ranges::count_if(surface_.neighbours[triangle], [&](int t) { return is_open(t); }) +
           std::ranges::count_if(surface_.mesh.triangles[triangle],
                                 [&](int v) { return !seen_[v]; });
  }

  int step_from(int triangle) {
    walked_[triangle] = true;
    for (const int vertex : surface_.mesh.triangles[triangle]) {
      seen_[vertex] = true;
    }
    int best = none;
    for (const int next : surface_.neighbours[triangle]) {
      if (is_open(next)) {
        passed_by_.push_back(next);
        best = best == none || freedom(next) < freedom(best) ? next : best;
      }
    }
    return best;
  }

  const Surface& surface_;
  std::vector<bool> walked_ = std::vector<bool>(surface_.mesh.triangles.size());
  std::vector<bool> seen_ = std::vector<bool>(surface_.mesh.vertices.size());
  std::vector<int> passed_by_;
};

}  // namespace

Vec3 Mesh::area_vector(int triangle) const {
  return 0.5 * cross(corner(triangle, 1) - corner(triangle, 0),
                     corner(triangle, 2) - corner(triangle, 0));
}

double Mesh::edge_length(int triangle, int c) const {
  return norm(corner(triangle, c + 2) - corner(triangle, c + 1));
}

Mesh make_sphere(unsigned level) {
  Mesh mesh{
      .vertices = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}},
      .triangles = {
          {2, 4, 0}, {1, 4, 2}, {3, 4, 1}, {0, 4, 3}, {5, 2, 0}, {5, 1, 2}, {5, 3, 1}, {5, 0, 3}}};
  for (unsigned i = 0; i < level; ++i) {
    refine(mesh);
  }
  for (Vec3& vertex : mesh.vertices) {
    vertex = (1 / norm(vertex)) * vertex;
  }
  return mesh;
}

std::vector<Vec3> make_points(std::size_t count, std::uint64_t seed) {
  harness::Random random(seed);
  std::vector<Vec3> points;
  points.reserve(count);
  // Rejection needs no sines, which differ between libraries.
  while (points.size() < count) {
    const Vec3 trial{random.symmetric(), random.symmetric(), random.symmetric()};
    if (const double length = norm(trial); length > 0 && length < 1) {
      points.push_back((0.5 / length) * trial);
    }
  }
  return points;
}

std::vector<HalfEdge> sorted_half_edges(const Mesh& mesh) {
  std::vector<HalfEdge> sides;
  sides.reserve(3 * mesh.triangles.size());
  for (int t = 0; t < mesh.size(); ++t) {
    for (int c = 0; c < 3; ++c) {
      const int from = mesh.triangles[t][(c + 1) % 3];
      const int to = mesh.triangles[t][(c + 2) % 3];
      sides.push_back({{std::min(from, to), std::max(from, to)}, t, c, from < to});
    }
  }
  std::ranges::sort(sides, {}, [](const HalfEdge& side) {
    return std::tuple(side.ends[0], side.ends[1], side.triangle);
  });
  return sides;
}

Surface::Surface(Mesh checked)
    : mesh(std::move(checked)),
      frame(frame_around(mesh.vertices)),
      neighbours(find_neighbours(mesh)) {
  path = Walk(*this).path();
}

double Census::regular_evaluations() const {
  const auto count = static_cast<double>(triangles);
  return 36 * (count * count - static_cast<double>(touching_pairs()));
}

double Census::singular_evaluations() const {
  return static_cast<double>(1536 * triangles + 1280 * (2 * inner_edges) + 512 * vertex_pairs);
}

Census take_census(const Surface& surface) {
  const Mesh& mesh = surface.mesh;
  std::vector<std::uint64_t> degrees(mesh.vertices.size());
  std::uint64_t edge_pairs = 0;
  for (int t = 0; t < mesh.size(); ++t) {
    for (int c = 0; c < 3; ++c) {
      ++degrees[mesh.triangles[t][c]];
      edge_pairs += surface.neighbours[t][c] == none ? 0 : 1;
    }
  }
  // This counts a pair once for each vertex that it shares.
  std::uint64_t meetings = 0;
  for (const std::uint64_t degree : degrees) {
    meetings += degree * degree;
  }
  return {.triangles = mesh.triangles.size(),
          .vertices = mesh.vertices.size(),
          .inner_edges = edge_pairs / 2,
          .vertex_pairs = meetings - 3 * mesh.triangles.size() - 2 * edge_pairs};
}

Census sphere_census(unsigned level) {
  const std::uint64_t n = std::uint64_t{8} << (2 * level);
  return {
      .triangles = n, .vertices = n / 2 + 2, .inner_edges = 3 * n / 2, .vertex_pairs = 9 * n - 48};
}

}  // namespace benchd::bem
