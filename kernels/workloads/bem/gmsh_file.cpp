#include "kernels/workloads/bem/gmsh_file.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "common/error.h"
#include "kernels/harness/io/table_reader.h"

namespace benchd::bem {
namespace {

using harness::quote;
using Fields = std::vector<std::string_view>;
using Tag = std::uint64_t;

constexpr Tag triangle_type = 2;
// Quadrangles, and triangles of higher order. Skipping them would leave holes.
constexpr std::array<Tag, 30> other_surface_types{3,  9,  10, 16, 20, 21, 22, 23, 24, 25,
                                                  36, 37, 38, 39, 40, 41, 42, 43, 44, 45,
                                                  46, 47, 48, 49, 50, 51, 52, 53, 54, 55};
constexpr double largest_coordinate = 1e30;

struct Node {
  Vec3 position;
  std::size_t line;
  int vertex = none;
};

struct Triangle {
  std::array<Tag, 3> nodes;
  std::size_t line;
};

// Reads as far as the lines go, whatever the counts promise, so it allocates nothing on trust.
class GmshReader {
 public:
  explicit GmshReader(const harness::InputFile& file) : reader_(file) {
    read_format();
    while (const auto line = reader_.next_line()) {
      read_section(*line);
    }
  }

  std::map<Tag, Node> nodes;
  std::vector<Triangle> triangles;

 private:
  void read_format() {
    auto line = reader_.next_line();
    for (; line == "$Comments"; line = reader_.next_line()) {
      skip_section("Comments");
    }
    if (line != "$MeshFormat") {
      reader_.reject("this is not a Gmsh 2.2 or 4.1 file, which begins with $MeshFormat");
    }
    section_ = "MeshFormat";
    const Fields fields = next_fields(3);
    const double version = reader_.real(fields[0]);
    is_version_4_ = version == 4.1;
    if (!is_version_4_ && (version < 2 || version > 2.2)) {
      reader_.reject(
          fmt::format("Gmsh format {:.1f} is not supported; save the mesh as 4.1 or 2.2", version));
    }
    end_section();
  }

  void read_section(std::string_view line) {
    if (!line.starts_with('$')) {
      reader_.reject(fmt::format("expected a section such as $Nodes, found {}", quote(line)));
    }
    section_ = line.substr(1);
    const bool has_nodes = section_ == "Nodes" || section_ == "ParametricNodes";
    if (!has_nodes && section_ != "Elements") {
      skip_section(section_);
      return;
    }
    const Fields counts = next_fields(is_version_4_ ? 4 : 1);
    Tag found = 0;
    for (Tag left = whole(counts[0]); left > 0; --left) {
      if (is_version_4_) {
        found += has_nodes ? read_node_block() : read_element_block();
      } else if (has_nodes) {
        const Fields fields = next_fields(4, section_ == "Nodes");
        add_node(whole(fields[0]), std::span(fields).subspan(1));
      } else {
        read_element_line();
      }
    }
    end_section();
    if (is_version_4_ && found != whole(counts[1])) {
      reader_.reject(
          fmt::format("${} declares {} entries, but has {}", section_, whole(counts[1]), found));
    }
  }

  Tag read_node_block() {
    const Fields header = next_fields(4);
    std::vector<Tag> tags;
    for (Tag left = whole(header[3]); left > 0; --left) {
      tags.push_back(whole(next_fields(1)[0]));
    }
    const bool is_parametric = whole(header[2]) != 0;
    for (const Tag tag : tags) {
      add_node(tag, next_fields(3, !is_parametric));
    }
    return tags.size();
  }

  Tag read_element_block() {
    const Fields header = next_fields(4);
    const Tag count = whole(header[3]);
    for (Tag left = count; left > 0; --left) {
      const Fields fields = next_fields(2, false);
      add_element(whole(header[2]), std::span(fields).subspan(1));
    }
    return count;
  }

  void read_element_line() {
    const Fields fields = next_fields(4, false);
    const Tag labels = std::min<Tag>(whole(fields[2]), fields.size() - 3);
    add_element(whole(fields[1]), std::span(fields).subspan(3 + labels));
  }

  void add_node(Tag tag, std::span<const std::string_view> fields) {
    const Vec3 position{reader_.real(fields[0]), reader_.real(fields[1]), reader_.real(fields[2])};
    if (norm(position) > largest_coordinate) {
      reader_.reject(fmt::format("a node may be at most {} from the origin", largest_coordinate));
    }
    if (const auto [node, is_new] = nodes.emplace(tag, Node{position, reader_.line_number()});
        !is_new) {
      reader_.reject(fmt::format("node {} is already defined on line {}", tag, node->second.line));
    }
  }

  void add_element(Tag type, std::span<const std::string_view> fields) {
    if (std::ranges::count(other_surface_types, type) > 0) {
      reader_.reject(
          fmt::format("element type {} is a quadrangle or a curved triangle; mesh the surface with "
                      "first-order triangles",
                      type));
    }
    if (type != triangle_type) {
      return;
    }
    if (fields.size() != 3) {
      reader_.reject(
          fmt::format("a triangle has 3 nodes, found {}{}", fields.size(), truncation_hint()));
    }
    triangles.push_back(
        {{whole(fields[0]), whole(fields[1]), whole(fields[2])}, reader_.line_number()});
  }

  std::string_view next_line() {
    const auto line = reader_.next_line();
    if (!line) {
      reader_.reject(
          fmt::format("the file ends inside section {}; is it truncated?", quote(section_)));
    }
    return *line;
  }

  Fields next_fields(std::size_t count, bool exactly = true) {
    const std::string_view line = next_line();
    if (line.starts_with('$')) {
      reader_.reject(fmt::format("${} has fewer entries than it declares", section_));
    }
    Fields fields = harness::split_at_blanks(line);
    if (fields.size() < count || (exactly && fields.size() > count)) {
      reader_.reject(fmt::format("expected {}{} values in ${}, found {}{}",
                                 exactly ? "" : "at least ", count, section_, fields.size(),
                                 truncation_hint()));
    }
    return fields;
  }

  void end_section() {
    if (const std::string_view line = next_line(); line != fmt::format("$End{}", section_)) {
      reader_.reject(fmt::format(
          "expected $End{}, found {}{}", section_, quote(line),
          line.starts_with('$') ? truncation_hint() : "; are there more entries than declared?"));
    }
  }

  void skip_section(std::string_view name) {
    section_ = name;
    const std::string end = fmt::format("$End{}", name);
    while (next_line() != end) {
    }
  }

  [[nodiscard]] Tag whole(std::string_view field) const {
    const double number = reader_.real(field);
    if (number < 0 || number > 0x1p53 || number != std::floor(number)) {
      reader_.reject(fmt::format("{} is not a count or a tag", quote(field)));
    }
    return static_cast<Tag>(number);
  }

  [[nodiscard]] const char* truncation_hint() const {
    return reader_.at_end() ? "; is the file truncated?" : "";
  }

  harness::TextReader reader_;
  bool is_version_4_ = false;
  std::string_view section_;
};

// A mesh, with where its parts stand in the file.
struct ReadMesh {
  std::string name;
  Mesh mesh;
  std::vector<std::size_t> vertex_lines;
  std::vector<std::size_t> triangle_lines;

  [[noreturn]] void reject(std::size_t line, const std::string& cause) const {
    fail(ErrorKind::invalid_input, "{}:{}: {}", name, line, cause);
  }
};

void add_triangles(ReadMesh& read, GmshReader& content) {
  std::map<std::array<Tag, 3>, Triangle> by_nodes;
  for (const Triangle& triangle : content.triangles) {
    std::array<Tag, 3> sorted = triangle.nodes;
    std::ranges::sort(sorted);
    if (const auto [earlier, is_new] = by_nodes.emplace(sorted, triangle); !is_new) {
      // Format 2.2 repeats an element for each physical group that it belongs to.
      if (earlier->second.nodes == triangle.nodes) {
        continue;
      }
      read.reject(triangle.line, fmt::format("this triangle has the same nodes as that on line {}",
                                             earlier->second.line));
    }
    Corners& corners = read.mesh.triangles.emplace_back();
    read.triangle_lines.push_back(triangle.line);
    for (std::size_t c = 0; c < 3; ++c) {
      const auto found = content.nodes.find(triangle.nodes[c]);
      if (found == content.nodes.end()) {
        read.reject(triangle.line, fmt::format("node {} is not defined", triangle.nodes[c]));
      }
      Node& node = found->second;
      if (node.vertex == none) {
        node.vertex = static_cast<int>(read.mesh.vertices.size());
        read.mesh.vertices.push_back(node.position);
        read.vertex_lines.push_back(node.line);
      }
      corners[c] = node.vertex;
    }
  }
}

void require_areas(const ReadMesh& read) {
  const Mesh& mesh = read.mesh;
  for (int t = 0; t < mesh.size(); ++t) {
    const double longest =
        std::max({mesh.edge_length(t, 0), mesh.edge_length(t, 1), mesh.edge_length(t, 2)});
    if (longest < 1 / largest_coordinate ||
        norm(mesh.area_vector(t)) <= 1e-12 * longest * longest) {
      read.reject(read.triangle_lines[t], "the triangle is degenerate: it has no area");
    }
  }
}

// Triangles that met there would get the regular rule, which is wrong for them.
void require_distinct_vertices(const ReadMesh& read) {
  // The nodes along an unmerged seam often differ by rounding.
  const Vec3& first = read.mesh.vertices.front();
  double cell = 0;
  for (const Vec3& vertex : read.mesh.vertices) {
    cell = std::max(cell, 1e-10 * norm(vertex - first));
  }
  std::map<std::array<double, 3>, std::size_t> lines;
  for (std::size_t v = 0; v < read.mesh.vertices.size(); ++v) {
    const auto [x, y, z] = (1 / cell) * (read.mesh.vertices[v] - first);
    if (const auto [twin, is_new] = lines.emplace(
            std::array{std::round(x), std::round(y), std::round(z)}, read.vertex_lines[v]);
        !is_new) {
      read.reject(read.vertex_lines[v], fmt::format("this node is at the same point as that on "
                                                    "line {}; merge them (in Gmsh: Coherence Mesh)",
                                                    twin->second));
    }
  }
}

void require_oriented_manifold(const ReadMesh& read) {
  const std::vector<HalfEdge> sides = sorted_half_edges(read.mesh);
  const auto line = [&](std::size_t i) { return read.triangle_lines[sides[i].triangle]; };
  for (std::size_t i = 2; i < sides.size(); ++i) {
    if (sides[i - 2].ends == sides[i].ends) {
      read.reject(line(i),
                  fmt::format("an edge has three triangles: this one and those on lines {} and {}",
                              line(i - 2), line(i - 1)));
    }
  }
  for (std::size_t i = 1; i < sides.size(); ++i) {
    if (sides[i - 1].ends == sides[i].ends && sides[i - 1].runs_upward == sides[i].runs_upward) {
      read.reject(line(i), fmt::format("mixed orientation: this triangle and its neighbour on line "
                                       "{} face opposite ways; reverse one side",
                                       line(i - 1)));
    }
  }
}

// Ahead of the text reader, whose advice would not help here.
void refuse_binary(const harness::InputFile& file) {
  const std::string_view start = file.bytes.substr(0, 24);
  if (start.starts_with("$MeshFormat") && start.find(" 1 ") != std::string_view::npos) {
    fail(ErrorKind::invalid_input,
         "{}:2: this is a binary Gmsh file; save the mesh as ASCII (Mesh.Binary = 0)", file.name);
  }
}

}  // namespace

Mesh read_gmsh(const harness::InputFile& file) {
  refuse_binary(file);
  GmshReader content(file);
  if (content.triangles.empty()) {
    fail(ErrorKind::invalid_input,
         "{}: the mesh has no triangles; mesh its surface, and put that in a physical group if "
         "there are any",
         file.name);
  }
  ReadMesh read{.name = file.name};
  add_triangles(read, content);
  require_areas(read);
  require_distinct_vertices(read);
  require_oriented_manifold(read);
  return std::move(read.mesh);
}

}  // namespace benchd::bem
