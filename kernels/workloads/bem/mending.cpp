#include "kernels/workloads/bem/mending.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "common/error.h"

namespace benchd::bem {
namespace {

constexpr double largest_coordinate = 1e30;

using Nodes = std::vector<int>;

Nodes sorted_nodes(Nodes nodes) {
  std::ranges::sort(nodes);
  return nodes;
}

// Finds the first point that was added within a distance of another.
class PointGrid {
 public:
  PointGrid(const std::vector<Vec3>& points, const Vec3& origin, double distance)
      : points_(points), origin_(origin), distance_(distance) {}

  int find_or_add(int point) {
    const Vec3& position = points_[point];
    const Vec3 margin{distance_, distance_, distance_};
    const Cell low = cell_of(position - margin);
    const Cell high = cell_of(position + margin);
    for (auto x = low[0]; x <= high[0]; ++x) {
      for (auto y = low[1]; y <= high[1]; ++y) {
        const auto end = cells_.upper_bound({x, y, high[2]});
        for (auto at = cells_.lower_bound({x, y, low[2]}); at != end; ++at) {
          if (norm(points_[at->second] - position) <= distance_) {
            return at->second;
          }
        }
      }
    }
    cells_.emplace(cell_of(position), point);
    return point;
  }

 private:
  using Cell = std::array<std::int64_t, 3>;

  [[nodiscard]] Cell cell_of(const Vec3& position) const {
    const auto [x, y, z] = (1 / (8 * distance_)) * (position - origin_);
    return {std::llround(x), std::llround(y), std::llround(z)};
  }

  const std::vector<Vec3>& points_;
  Vec3 origin_;
  double distance_;
  std::multimap<Cell, int> cells_;
};

// By the volume's number of corners.
const std::vector<Nodes>& sides_of_volume(std::size_t corners) {
  static const std::map<std::size_t, std::vector<Nodes>> sides{
      {4, {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}},
      {5, {{0, 3, 2, 1}, {0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}}},
      {6, {{0, 2, 1}, {3, 4, 5}, {0, 1, 4, 3}, {1, 2, 5, 4}, {2, 0, 3, 5}}},
      {8, {{0, 3, 2, 1}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}}}};
  return sides.at(corners);
}

class Mender {
 public:
  Mender(RawMesh raw, const harness::TextReader& reader) : raw_(std::move(raw)), reader_(reader) {}

  MendedMesh mend() {
    const bool has_volumes = raw_.faces.empty();
    elements_ = std::move(has_volumes ? raw_.volumes : raw_.faces);
    if (raw_.is_curved) {
      changes_.emplace_back("took only the corners of curved elements");
    }
    merge_nodes(has_volumes);
    if (has_volumes) {
      drop_repeats();
      note(elements_.size(), "took the surface of", "volume element");
      take_boundary();
    } else {
      drop_collapsed();
      drop_repeats();
    }
    if (split_polygons()) {
      drop_repeats();
    }
    if (elements_.empty()) {
      fail(ErrorKind::invalid_input, "{}: the mesh has no surface with an area", reader_.name());
    }
    number_vertices();
    require_areas();
    orient();
    // Gmsh saves only the faces that are in a physical group.
    if (raw_.had_volumes && is_open_) {
      changes_.emplace_back("took an open surface, and not that of the volume elements");
    }
    return {std::move(mesh_), fmt::format("{}", fmt::join(changes_, "; "))};
  }

 private:
  // Across an edge of a triangle.
  struct Neighbour {
    int triangle = none;
    bool disagrees = false;
  };
  using Neighbours = std::vector<std::array<Neighbour, 3>>;

  void note(std::size_t count, std::string_view deed, std::string_view thing) {
    if (count > 0) {
      changes_.push_back(fmt::format("{} {} {}{}", deed, count, thing, count == 1 ? "" : "s"));
    }
  }

  [[nodiscard]] const Vec3& at(int node) const { return raw_.nodes[node]; }

  [[nodiscard]] Vec3 centre_of(const Nodes& nodes) const {
    Vec3 sum;
    for (const int node : nodes) {
      sum += at(node);
    }
    return (1 / static_cast<double>(nodes.size())) * sum;
  }

  [[nodiscard]] Vec3 normal_of(const Nodes& face) const {
    Vec3 sum;
    for (std::size_t i = 2; i < face.size(); ++i) {
      sum += cross(at(face[i - 1]) - at(face[0]), at(face[i]) - at(face[0]));
    }
    return sum;
  }

  // The nodes along a seam often differ by rounding. Fine detail in a large mesh must survive.
  [[nodiscard]] double merging_distance(const Vec3& origin) const {
    double size = 1 / largest_coordinate;
    for (const MeshElement& element : elements_) {
      for (const int node : element.corners) {
        if (!std::isfinite(norm(at(node))) || norm(at(node)) > largest_coordinate) {
          reader_.reject_at(element.place,
                            fmt::format("a corner must be finite, and at most {} from the origin",
                                        largest_coordinate));
        }
        size = std::max(size, norm(at(node) - origin));
      }
    }
    const double least = 1e-10 * size;
    double distance = raw_.resolution * size;
    for (const MeshElement& element : elements_) {
      int previous = element.corners.back();
      for (const int node : element.corners) {
        const double edge = norm(at(node) - at(std::exchange(previous, node)));
        distance = edge > least ? std::min(distance, edge / 100) : distance;
      }
    }
    return std::max(distance, least);
  }

  // Triangles that met at unmerged nodes would get the regular rule, which is wrong for them.
  void merge_nodes(bool has_volumes) {
    const Vec3 origin = at(elements_.front().corners.front());
    PointGrid grid(raw_.nodes, origin, merging_distance(origin));
    Nodes kept(raw_.nodes.size(), none);
    std::size_t merged = 0;
    for (MeshElement& element : elements_) {
      if (!has_volumes && std::set(element.corners.begin(), element.corners.end()).size() < 3) {
        reader_.reject_at(element.place, "the triangle is degenerate: it has a node twice");
      }
      for (int& node : element.corners) {
        if (kept[node] == none) {
          kept[node] = grid.find_or_add(node);
          merged += kept[node] == node ? 0 : 1;
        }
        node = kept[node];
      }
    }
    note(merged, "merged", "coinciding node");
  }

  // As at the poles of a sphere, where corners fall together. They leave no hole.
  void drop_collapsed() {
    for (MeshElement& face : elements_) {
      Nodes& corners = face.corners;
      corners.erase(std::ranges::unique(corners).begin(), corners.end());
      if (corners.front() == corners.back()) {
        corners.pop_back();
      }
    }
    note(std::erase_if(elements_, [](const MeshElement& face) { return face.corners.size() < 3; }),
         "dropped", "collapsed face");
  }

  // Gmsh 2.2 repeats an element for each of its physical groups, and reverses it for a negative
  // one.
  void drop_repeats() {
    std::map<Nodes, std::size_t> first_with;
    std::vector<MeshElement> kept;
    for (MeshElement& element : elements_) {
      const auto [first, is_new] = first_with.emplace(sorted_nodes(element.corners), kept.size());
      if (is_new) {
        kept.push_back(std::move(element));
      } else if (dot(normal_of(kept[first->second].corners), normal_of(element.corners)) < 0) {
        two_sided_places_.insert(kept[first->second].place);
      }
    }
    note(elements_.size() - kept.size(), "dropped", "repeated element");
    elements_ = std::move(kept);
  }

  // The sides that belong to one volume only, facing away from it.
  void take_boundary() {
    std::map<Nodes, MeshElement> unpaired;
    for (const MeshElement& volume : elements_) {
      for (Nodes side : sides_of_volume(volume.corners.size())) {
        std::ranges::transform(side, side.begin(), [&](int c) { return volume.corners[c]; });
        if (dot(normal_of(side), centre_of(side) - centre_of(volume.corners)) < 0) {
          std::reverse(side.begin() + 1, side.end());
        }
        if (Nodes key = sorted_nodes(side); unpaired.erase(key) == 0) {
          unpaired.emplace(std::move(key), MeshElement{std::move(side), volume.place});
        }
      }
    }
    elements_.clear();
    two_sided_places_.clear();
    for (auto& [key, side] : unpaired) {
      elements_.push_back(std::move(side));
    }
    std::ranges::stable_sort(elements_, {}, &MeshElement::place);
  }

  // Whether the triangle lies within the polygon, which need not be convex.
  [[nodiscard]] bool is_ear(const Nodes& ear, const Nodes& polygon, const Vec3& normal) const {
    const auto turn = [&](int a, int b, int c) {
      const Vec3 along = at(b) - at(a);
      const double area = dot(cross(along, at(c) - at(a)), normal);
      return std::abs(area) > 1e-9 * squared_norm(along) * norm(normal) ? area : 0;
    };
    return turn(ear[0], ear[1], ear[2]) > 0 && std::ranges::none_of(polygon, [&](int node) {
             return std::ranges::count(ear, node) == 0 && turn(ear[0], ear[1], node) >= 0 &&
                    turn(ear[1], ear[2], node) >= 0 && turn(ear[2], ear[0], node) >= 0;
           });
  }

  // A convex polygon becomes a fan round its first corner. Returns whether there was any.
  bool split_polygons() {
    std::vector<MeshElement> triangles;
    std::size_t split = 0;
    for (auto& [corners, place] : elements_) {
      split += corners.size() > 3 ? 1 : 0;
      const Vec3 normal = normal_of(corners);
      for (std::size_t tip = 1, misses = 0; corners.size() > 3;) {
        const std::size_t count = corners.size();
        tip %= count;
        Nodes ear{corners[(tip + count - 1) % count], corners[tip], corners[(tip + 1) % count]};
        if (is_ear(ear, corners, normal)) {
          triangles.push_back({std::move(ear), place});
          corners.erase(corners.begin() + static_cast<std::ptrdiff_t>(tip));
          misses = 0;
        } else if (++misses < count) {
          ++tip;
        } else {
          reader_.reject_at(place, "the face is degenerate: it has no area, or crosses itself");
        }
      }
      triangles.push_back({std::move(corners), place});
    }
    elements_ = std::move(triangles);
    note(split, "made triangles of", "polygon");
    return split > 0;
  }

  void number_vertices() {
    Nodes vertex_of(raw_.nodes.size(), none);
    for (const MeshElement& triangle : elements_) {
      Corners& corners = mesh_.triangles.emplace_back();
      for (std::size_t c = 0; c < 3; ++c) {
        int& vertex = vertex_of[triangle.corners[c]];
        if (vertex == none) {
          vertex = static_cast<int>(mesh_.vertices.size());
          mesh_.vertices.push_back(at(triangle.corners[c]));
        }
        corners[c] = vertex;
      }
    }
  }

  void require_areas() const {
    for (int t = 0; t < mesh_.size(); ++t) {
      const double longest =
          std::max({mesh_.edge_length(t, 0), mesh_.edge_length(t, 1), mesh_.edge_length(t, 2)});
      if (longest < 1 / largest_coordinate ||
          norm(mesh_.area_vector(t)) <= 1e-12 * longest * longest) {
        reader_.reject_at(elements_[t].place, "the triangle is degenerate: it has no area");
      }
    }
  }

  [[nodiscard]] Neighbours join_triangles() const {
    const std::vector<HalfEdge> sides = sorted_half_edges(mesh_);
    const auto place = [&](std::size_t i) { return elements_[sides[i].triangle].place; };
    Neighbours neighbours(elements_.size());
    for (std::size_t i = 1; i < sides.size(); ++i) {
      const HalfEdge& one = sides[i - 1];
      const HalfEdge& other = sides[i];
      if (i > 1 && sides[i - 2].ends == other.ends) {
        reader_.reject_at(
            place(i), fmt::format("an edge has three triangles: this one and those at {} and {}",
                                  reader_.describe(place(i - 2)), reader_.describe(place(i - 1))));
      }
      if (one.ends == other.ends) {
        const bool disagree = one.runs_upward == other.runs_upward;
        neighbours[one.triangle][one.corner] = {other.triangle, disagree};
        neighbours[other.triangle][other.corner] = {one.triangle, disagree};
      }
    }
    return neighbours;
  }

  // The triangles that hang together with the first. Each gets a sign that makes it agree with
  // that.
  std::vector<int> sign_piece(int first, const Neighbours& neighbours,
                              std::vector<int>& signs) const {
    std::vector<int> piece{first};
    signs[first] = 1;
    for (std::size_t i = 0; i < piece.size(); ++i) {
      const int t = piece[i];
      for (const auto& [next, disagrees] : neighbours[t]) {
        const int sign = disagrees ? -signs[t] : signs[t];
        if (next != none && signs[next] == 0) {
          signs[next] = sign;
          piece.push_back(next);
        } else if (next != none && signs[next] != sign) {
          reader_.reject_at(elements_[t].place,
                            "the surface has no orientation: like a Moebius strip, it has only one "
                            "side");
        }
      }
    }
    return piece;
  }

  // The sign of the triangles that stay as they are. A piece that is of one mind is left alone.
  // Any other faces outwards if it is closed, and else as most of it does.
  [[nodiscard]] int right_sign(const std::vector<int>& piece, const Neighbours& neighbours,
                               const std::vector<int>& signs) {
    bool is_closed = true;
    bool is_mixed = false;
    int majority = 0;
    double volume = 0;
    for (const int t : piece) {
      is_closed = is_closed && std::ranges::count(neighbours[t], none, &Neighbour::triangle) == 0;
      is_mixed = is_mixed || signs[t] < 0 || two_sided_places_.contains(elements_[t].place);
      majority += signs[t];
      volume +=
          signs[t] * dot(mesh_.corner(t, 0) - mesh_.corner(piece[0], 0), mesh_.area_vector(t));
    }
    is_open_ = is_open_ || !is_closed;
    inward_pieces_ += is_closed && !is_mixed && volume < 0 ? 1 : 0;
    const bool faces_wrongly = is_closed && is_mixed ? volume < 0 : majority < 0;
    return faces_wrongly ? -1 : 1;
  }

  void orient() {
    const Neighbours neighbours = join_triangles();
    std::vector<int> signs(elements_.size());
    std::size_t reversed = 0;
    for (int first = 0; first < mesh_.size(); ++first) {
      if (signs[first] != 0) {
        continue;
      }
      const std::vector<int> piece = sign_piece(first, neighbours, signs);
      const int right = right_sign(piece, neighbours, signs);
      for (const int t : piece) {
        if (signs[t] != right) {
          std::swap(mesh_.triangles[t][1], mesh_.triangles[t][2]);
          ++reversed;
        }
      }
    }
    note(reversed, "mended the orientation of", "triangle");
    note(inward_pieces_, "kept the inward normals of", "closed piece");
  }

  RawMesh raw_;
  const harness::TextReader& reader_;
  // Volumes, then faces, and in the end one for each triangle of the mesh.
  std::vector<MeshElement> elements_;
  // Of faces that the file gives both ways round.
  std::set<std::size_t> two_sided_places_;
  Mesh mesh_;
  bool is_open_ = false;
  std::size_t inward_pieces_ = 0;
  std::vector<std::string> changes_;
};

}  // namespace

MendedMesh mend(RawMesh raw, const harness::TextReader& reader) {
  if (raw.faces.empty() && raw.volumes.empty()) {
    fail(ErrorKind::invalid_input,
         "{}: the mesh has no triangles or other faces; mesh its surface, and in Gmsh put that in "
         "a physical group if there are any",
         reader.name());
  }
  return Mender(std::move(raw), reader).mend();
}

}  // namespace benchd::bem
