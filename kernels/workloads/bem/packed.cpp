#include "kernels/workloads/bem/packed.h"

#include <algorithm>
#include <cstring>
#include <numbers>

#include "kernels/backends/cpu/buffer.h"
#include "kernels/backends/cpu/share_out.h"
#include "kernels/harness/base/numbers.h"
#include "kernels/workloads/bem/quadrature.h"

namespace benchd::bem {
namespace {

constexpr double green_factor = std::numbers::inv_pi / 4;

// Calls `work` with each index below `count`, on all threads.
template <typename Work>
void for_each_index(std::size_t count, const Work& work) {
  constexpr std::size_t run = 1024;
  cpu::share_out(divide_up(count, run), [&](std::size_t i) {
    for (std::size_t index = i * run; index < std::min(count, (i + 1) * run); ++index) {
      work(index);
    }
  });
}

// Fills an array of the case's precision, which starts as zeros.
class RealWriter {
 public:
  RealWriter(Bytes& bytes, const Setup& setup, std::size_t count)
      : bytes_(bytes), is_fp64_(setup.is_fp64) {
    bytes.reserve(count * setup.real_bytes());
    cpu::prefer_huge_pages(bytes.data(), bytes.capacity());
    bytes.resize(count * setup.real_bytes());
  }

  void set(std::size_t index, double value) const {
    if (is_fp64_) {
      std::memcpy(&bytes_[index * sizeof(value)], &value, sizeof(value));
    } else {
      const auto narrow = static_cast<float>(value);
      std::memcpy(&bytes_[index * sizeof(narrow)], &narrow, sizeof(narrow));
    }
  }
  void set(std::size_t first, std::size_t stride, const Vec3& triple) const {
    set(first, triple.x);
    set(first + stride, triple.y);
    set(first + 2 * stride, triple.z);
  }
  void set_quad(std::size_t index, const Vec3& triple, double last = 0) const {
    set(4 * index, 1, triple);
    set(4 * index + 3, last);
  }
  void set_in_lanes(std::size_t index, std::size_t lanes, std::span<const Vec3> record) const {
    const std::size_t first = index / lanes * record.size() * 3 * lanes + index % lanes;
    for (std::size_t field = 0; field < record.size(); ++field) {
      set(first + field * 3 * lanes, lanes, record[field]);
    }
  }

 private:
  Bytes& bytes_;
  bool is_fp64_;
};

// A triangle in the frame's units.
struct Element {
  std::array<Vec3, 3> corners;
  Vec3 normal;
  // See triangle_scales.
  std::array<double, 3> scales{};
  Corners unknowns{};

  [[nodiscard]] Vec3 edge(int to) const { return corners[to] - corners[0]; }
  [[nodiscard]] Vec3 point(const Barycentric& at) const {
    return corners[0] + at[1] * edge(1) + at[2] * edge(2);
  }
  [[nodiscard]] Vec3 scale_triple() const { return {scales[0], scales[1], scales[2]}; }
  [[nodiscard]] Element reordered(const Corners& order) const {
    const auto [a, b, c] = order;
    return {{corners[a], corners[b], corners[c]},
            normal,
            {scales[a], scales[b], scales[c]},
            {unknowns[a], unknowns[b], unknowns[c]}};
  }
};

Element element_of(const Space& space, bool uses_rwg, int triangle) {
  const Mesh& mesh = space.mesh();
  const Frame& frame = space.surface().frame;
  const Vec3 area_vector = mesh.area_vector(triangle);
  const double area = norm(area_vector);
  Element element{.normal = (1 / area) * area_vector};
  for (int c = 0; c < 3; ++c) {
    element.corners[c] = frame.local(mesh.corner(triangle, c));
    const int unknown = space.unknown(triangle, c);
    element.unknowns[c] = unknown == none ? space.size() : unknown;
    element.scales[c] =
        uses_rwg ? space.sign(triangle, c) * mesh.edge_length(triangle, c) / (2 * frame.unit)
                 : area / (frame.unit * frame.unit);
  }
  return element;
}

// The order of a triangle's corners that leaves in place those it shares with the one before.
Corners follow(const Corners& before, const Corners& stored) {
  Corners order{0, 1, 2};
  for (int place = 0; place < 3; ++place) {
    auto* const shared = std::ranges::find(order, before[place], [&](int c) { return stored[c]; });
    if (shared != order.end()) {
      std::swap(order[place], *shared);
    }
  }
  return order;
}

void pack_triangles(PackedMatrix& packed, const Space& space, const Setup& setup,
                    std::size_t lanes) {
  const std::vector<int>& path = space.surface().path;
  const std::size_t padded = round_up(path.size(), trial_multiple);
  const RealWriter tests(packed.tests, setup, path.size() * triangle_fields * 4);
  const RealWriter trials(packed.trials, setup, padded * triangle_fields * 3);
  packed.unknowns.assign(3 * padded, space.size());
  std::vector<Corners> orders(path.size());
  const auto vertices_at = [&](std::size_t place) {
    const Corners& stored = space.mesh().triangles[path[place]];
    const auto [a, b, c] = orders[place];
    return Corners{stored[a], stored[b], stored[c]};
  };
  for (std::size_t place = 0; place < path.size(); ++place) {
    orders[place] = follow(place == 0 ? Corners{none, none, none} : vertices_at(place - 1),
                           space.mesh().triangles[path[place]]);
  }
  for_each_index(path.size(), [&](std::size_t place) {
    const Corners vertices = vertices_at(place);
    const Element element =
        element_of(space, setup.op.uses_rwg, path[place]).reordered(orders[place]);

    std::array<Vec3, triangle_fields> record;
    std::ranges::transform(regular_rule(), record.begin(),
                           [&](const RulePoint& p) { return element.point(p.at); });
    record[triangle_corner] = element.corners[0];
    record[triangle_edges] = element.edge(1);
    record[triangle_edges + 1] = element.edge(2);
    record[triangle_scales] = element.scale_triple();
    record[triangle_normal] = element.normal;
    // fp32 holds these exactly for any matrix that fits in memory.
    record[triangle_vertices] = {1.0 * vertices[0], 1.0 * vertices[1], 1.0 * vertices[2]};
    record[triangle_place] = {static_cast<double>(place)};
    trials.set_in_lanes(place, lanes, record);
    record[triangle_scales] = green_factor * element.scale_triple();
    for (std::size_t field = 0; field < record.size(); ++field) {
      tests.set_quad(place * record.size() + field, record[field]);
    }
    std::ranges::copy(element.unknowns, &packed.unknowns[3 * place]);
  });
}

// By the value of their Contact.
std::array<std::vector<Pair>, 4> touching_pairs(const Surface& surface) {
  const Mesh& mesh = surface.mesh;
  std::vector<std::vector<int>> around(mesh.vertices.size());
  for (const int t : surface.path) {
    for (const int vertex : mesh.triangles[t]) {
      around[vertex].push_back(t);
    }
  }
  const Census census = take_census(surface);
  std::array<std::vector<Pair>, 4> pairs;
  pairs[static_cast<std::size_t>(Contact::vertex)].reserve(census.vertex_pairs);
  pairs[static_cast<std::size_t>(Contact::edge)].reserve(2 * census.inner_edges);
  std::vector<int> last_met(mesh.triangles.size(), none);
  for (const int test : surface.path) {
    for (const int vertex : mesh.triangles[test]) {
      for (const int trial : around[vertex]) {
        if (std::exchange(last_met[trial], test) != test) {
          const Pair pair = pair_of(mesh, test, trial);
          pairs[static_cast<std::size_t>(pair.contact)].push_back(pair);
        }
      }
    }
  }
  return pairs;
}

void pack_pairs(PackedMatrix& packed, const Space& space, const Setup& setup, std::size_t lanes) {
  auto by_contact = touching_pairs(space.surface());
  if (setup.op.uses_gradient) {
    // Within a flat triangle, these operators' integrands are zero.
    by_contact[static_cast<std::size_t>(Contact::same)].clear();
  }
  // The longest rule comes first, so that no thread starts it last.
  constexpr std::array contacts{Contact::same, Contact::edge, Contact::vertex};
  std::size_t pair_count = 0;
  std::size_t point_count = 0;
  for (const Contact contact : contacts) {
    pair_count += round_up(by_contact[static_cast<std::size_t>(contact)].size(), lanes);
    point_count += pair_rule(contact).size();
  }
  const RealWriter records(packed.pairs, setup, pair_count * pair_fields * 3);
  const RealWriter rule(packed.rule, setup, point_count * 8);
  packed.pair_index.assign(pair_count * pair_indices, space.size());
  packed.sizes.pair_count = static_cast<int>(pair_count);

  std::vector<Element> elements(space.mesh().triangles.size());
  for_each_index(elements.size(), [&](std::size_t t) {
    elements[t] = element_of(space, setup.op.uses_rwg, static_cast<int>(t));
  });
  std::size_t place = 0;
  std::size_t point = 0;
  for (const Contact contact : contacts) {
    const auto rule_begin = static_cast<int>(point);
    for (const auto& [x, y, weight] : pair_rule(contact)) {
      rule.set_quad(2 * point, {x[0], x[1], x[2]}, weight * green_factor);
      rule.set_quad(2 * point + 1, {y[0], y[1], y[2]});
      ++point;
    }
    const std::vector<Pair>& pairs = by_contact[static_cast<std::size_t>(contact)];
    for_each_index(pairs.size(), [&](std::size_t i) {
      const Pair& pair = pairs[i];
      const Element x = elements[pair.test].reordered(pair.test_corners);
      const Element y = elements[pair.trial].reordered(pair.trial_corners);
      records.set_in_lanes(
          place + i, lanes,
          std::array<Vec3, pair_fields>{x.edge(1), x.edge(2), y.edge(1), y.edge(2),
                                        x.scale_triple(), y.scale_triple(), y.normal});
      int* index = &packed.pair_index[(place + i) * pair_indices];
      std::ranges::copy(x.unknowns, index + pair_rows);
      std::ranges::copy(y.unknowns, index + pair_columns);
      index[pair_rule_begin] = rule_begin;
      index[pair_rule_end] = static_cast<int>(point);
    });
    place += round_up(pairs.size(), lanes);
  }
}

// Each chunk joins the smallest round in which none of its unknowns is used yet.
std::vector<std::vector<int>> deal_into_rounds(const PackedMatrix& packed, int unknown_count) {
  const int length = packed.sizes.chunk_length;
  const int count = packed.sizes.triangle_count;
  std::vector<std::vector<int>> rounds;
  std::vector<std::vector<bool>> used;
  for (int chunk = 0; chunk * length < count; ++chunk) {
    const auto rows =
        std::span(packed.unknowns)
            .subspan(3UL * chunk * length, 3UL * std::min(length, count - chunk * length));
    std::size_t best = rounds.size();
    for (std::size_t round = 0; round < rounds.size(); ++round) {
      const bool is_free = std::ranges::none_of(
          rows, [&](int row) { return row < unknown_count && used[round][row]; });
      best = is_free && (best == rounds.size() || rounds[round].size() < rounds[best].size())
                 ? round
                 : best;
    }
    if (best == rounds.size()) {
      rounds.emplace_back();
      used.emplace_back(unknown_count + 1);
    }
    rounds[best].push_back(chunk);
    for (const int row : rows) {
      used[best][row] = true;
    }
  }
  return rounds;
}

// What a quadrature point adds to a potential, before the Green's function: a scalar and a vector.
std::pair<double, Vec3> density_at(const Element& element,
                                   const std::array<double, 3>& coefficients, const Barycentric& at,
                                   const Operator& op, double k) {
  const std::array scaled{coefficients[0] * element.scales[0], coefficients[1] * element.scales[1],
                          coefficients[2] * element.scales[2]};
  if (!op.uses_rwg) {
    const double density = scaled[0] * at[0] + scaled[1] * at[1] + scaled[2] * at[2];
    return {density, element.normal};
  }
  Vec3 current;
  for (int c = 0; c < 3; ++c) {
    current += scaled[c] * (element.point(at) - element.corners[c]);
  }
  // The kernels' slope is that of the gradient with respect to y.
  return {-2 * (scaled[0] + scaled[1] + scaled[2]) / k, (op.uses_gradient ? -1 : k) * current};
}

}  // namespace

std::uint64_t matrix_side(std::uint64_t unknowns) { return round_up(unknowns + 1, side_multiple); }

PackedMatrix pack_matrix(const Space& space, const Setup& setup, Tiling tiling) {
  const std::size_t side = matrix_side(space.size());
  PackedMatrix packed{.wavenumber = setup.wavenumber * space.surface().frame.unit,
                      .output_bytes = side * side * setup.op.parts() * setup.real_bytes()};
  const int count = space.mesh().size();
  packed.sizes.side = static_cast<int>(side);
  packed.sizes.triangle_count = count;
  pack_triangles(packed, space, setup, tiling.lane_count);
  pack_pairs(packed, space, setup, tiling.lane_count);
  if (tiling.threads == 0) {
    packed.sizes.chunk_length = gpu_chunk_length;
  } else {
    // There are about six rounds, and a thread should have ten chunks in each.
    packed.sizes.chunk_length = std::clamp(count / (64 * tiling.threads), 4, 32);
    packed.rounds = deal_into_rounds(packed, space.size());
  }
  return packed;
}

PackedPotential pack_potential(const Space& space, const Setup& setup, Tiling tiling,
                               const std::vector<double>& coefficients,
                               const std::vector<Vec3>& points) {
  const Frame& frame = space.surface().frame;
  const std::size_t per_item = static_cast<std::size_t>(tiling.lane_count) *
                               (setup.op.uses_rwg ? rwg_point_vectors : p1_point_vectors);
  // Four reals make the unit in which OpenCL clears the field.
  const std::size_t point_count = round_up(points.size(), std::max<std::size_t>(per_item, 4));
  const std::size_t source_count = round_up(regular_rule().size() * space.mesh().triangles.size(),
                                            tiling.threads == 0 ? slice_length : batch_length);
  PackedPotential packed{
      .sizes = {.source_count = static_cast<int>(source_count),
                .point_count = static_cast<int>(point_count)},
      .items = static_cast<int>(point_count / per_item),
      .wavenumber = setup.wavenumber * frame.unit,
      .output_bytes = point_count * setup.op.components() * setup.op.parts() * setup.real_bytes()};

  const RealWriter targets(packed.points, setup, 3 * point_count);
  for (std::size_t i = 0; i < points.size(); ++i) {
    targets.set(i, point_count, frame.local(points[i]));
  }
  const RealWriter sources(packed.sources, setup, 4 * source_count);
  const RealWriter densities(packed.densities, setup, 4 * source_count);
  for_each_index(space.mesh().triangles.size(), [&](std::size_t t) {
    std::size_t place = t * regular_rule().size();
    const Element element = element_of(space, setup.op.uses_rwg, static_cast<int>(t));
    std::array<double, 3> own{};
    std::ranges::transform(element.unknowns, own.begin(),
                           [&](int i) { return i < space.size() ? coefficients[i] : 0; });
    for (const auto& [at, weight] : regular_rule()) {
      const auto [scalar, vector] = density_at(element, own, at, setup.op, packed.wavenumber);
      sources.set_quad(place, element.point(at), green_factor * weight * scalar);
      densities.set_quad(place++, setup.op.uses_rwg ? green_factor * weight * vector : vector);
    }
  });
  return packed;
}

}  // namespace benchd::bem
