#include "kernels/workloads/bem/gmsh_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <span>

#include "common/error.h"
#include "kernels/harness/io/table_reader.h"

namespace benchd::bem {
namespace {

using harness::quote;
using Fields = std::vector<std::string_view>;
using Tag = std::uint64_t;

struct ElementType {
  std::size_t dimension;
  std::size_t corners;
  // The corners come first.
  std::size_t nodes;
};

// By Gmsh's number for it.
const std::map<Tag, ElementType>& element_types() {
  static const auto types = [] {
    std::map<Tag, ElementType> all;
    const auto add = [&](std::size_t dimension, std::size_t corners,
                         const std::map<Tag, std::size_t>& nodes_by_number) {
      for (const auto& [number, nodes] : nodes_by_number) {
        all[number] = {dimension, corners, nodes};
      }
    };
    add(0, 1, {{15, 1}});
    add(1, 2, {{1, 2}, {8, 3}, {26, 4}, {27, 5}, {28, 6}, {62, 7}, {63, 8}, {64, 9}, {65, 10}});
    add(2, 3, {{2, 3}, {9, 6}, {20, 9}, {21, 10}, {22, 12}, {23, 15}, {24, 15}, {25, 21}});
    add(2, 3, {{42, 28}, {43, 36}, {44, 45}, {45, 55}});
    add(2, 4, {{3, 4}, {10, 9}, {16, 8}, {36, 16}, {37, 25}, {38, 36}, {39, 12}, {40, 16}});
    add(2, 4, {{41, 20}, {47, 49}, {48, 64}, {49, 81}, {50, 100}});
    add(3, 4, {{4, 4}, {11, 10}, {29, 20}, {30, 35}, {31, 56}, {71, 84}, {72, 120}, {73, 165}});
    add(3, 5, {{7, 5}, {14, 14}, {19, 13}, {118, 30}, {119, 55}});
    add(3, 6, {{6, 6}, {13, 18}, {18, 15}, {90, 40}, {91, 75}});
    add(3, 8, {{5, 8}, {12, 27}, {17, 20}, {92, 64}, {93, 125}, {94, 216}});
    // Volumes with nodes only on their edges.
    add(3, 4, {{137, 16}, {32, 22}});
    add(3, 5, {{125, 21}, {126, 29}});
    add(3, 6, {{111, 24}, {112, 33}});
    add(3, 8, {{99, 32}, {100, 44}});
    return all;
  }();
  return types;
}

// Reads as far as the file goes, whatever the counts promise, so it allocates nothing on trust.
class GmshReader {
 public:
  explicit GmshReader(harness::TextReader& reader) : reader_(reader) {}

  RawMesh read() {
    read_format();
    while (const auto line = reader_.next_line()) {
      read_section(*line);
    }
    for (auto& [corners, place] : raw_.faces.empty() ? raw_.volumes : raw_.faces) {
      for (int& corner : corners) {
        const auto node = nodes_.find(corner_tags_[corner]);
        if (node == nodes_.end()) {
          reader_.reject_at(place, fmt::format("node {} is not defined", corner_tags_[corner]));
        }
        corner = node->second.index;
      }
    }
    return std::move(raw_);
  }

 private:
  struct Node {
    int index;
    std::size_t place;
  };

  void read_format() {
    auto line = reader_.next_line();
    for (; line == "$Comments"; line = reader_.next_line()) {
      section_ = "Comments";
      skip_section();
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
    is_binary_ = whole(fields[1]) != 0;
    if (is_binary_) {
      has_long_sizes_ = is_version_4_ && whole(fields[2]) == sizeof(std::uint64_t);
      // The number 1 shows the order of the bytes.
      const auto one = binary<std::uint32_t>();
      swaps_bytes_ = one == 0x01000000;
      if (one != 1 && !swaps_bytes_) {
        reader_.reject("the file says that it is binary, but is not");
      }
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
      skip_section();
    } else if (is_version_4_) {
      read_blocks(has_nodes);
    } else {
      const Tag count = whole(next_fields(1)[0]);
      for (Tag found = 0; found < count;) {
        found += has_nodes ? read_old_node() : read_old_elements();
      }
      end_section();
    }
  }

  void read_blocks(bool has_nodes) {
    const std::vector<Tag> counts = next_tags(0, 4);
    Tag found = 0;
    for (Tag left = counts[0]; left > 0; --left) {
      // The entity's dimension and tag; whether nodes are parametric, or the type; and the count.
      const std::vector<Tag> header = next_tags(3, 1);
      if (has_nodes) {
        read_node_block(header[3], header[2] == 0 ? 0 : header[0]);
      } else {
        read_element_block(header[3], type_numbered(header[2]));
      }
      found += header[3];
    }
    end_section();
    if (found != counts[1]) {
      reader_.reject(
          fmt::format("${} declares {} entries, but has {}", section_, counts[1], found));
    }
  }

  void read_node_block(Tag count, Tag parameters) {
    std::vector<Tag> tags;
    while (tags.size() < count) {
      tags.push_back(next_tags(0, 1)[0]);
    }
    for (const Tag tag : tags) {
      add_node(tag, is_binary_ ? binary_position() : position(next_fields(3, parameters == 0)));
      skip_binary<double>(is_binary_ ? parameters : 0);
    }
  }

  void read_element_block(Tag count, const ElementType& type) {
    for (Tag left = count; left > 0; --left) {
      const std::vector<Tag> tags = next_tags(0, 1 + type.nodes);
      add_element(type, std::span(tags).subspan(1));
    }
  }

  // These two are for format 2, and return how many they have read.
  Tag read_old_node() {
    if (!is_binary_) {
      const Fields fields = next_fields(4, section_ == "Nodes");
      add_node(whole(fields[0]), position(std::span(fields).subspan(1)));
      return 1;
    }
    const auto tag = binary<std::uint32_t>();
    add_node(tag, binary_position());
    if (section_ == "ParametricNodes") {
      const Tag dimension = next_tags(2, 0)[0];
      skip_binary<double>(dimension < 3 ? dimension : 0);
    }
    return 1;
  }

  Tag read_old_elements() {
    if (is_binary_) {
      // The type, the count, and how many labels follow each element's number.
      const std::vector<Tag> header = next_tags(3, 0);
      const ElementType& type = type_numbered(header[0]);
      for (Tag left = header[1]; left > 0; --left) {
        skip_binary<std::uint32_t>(1 + header[2]);
        add_element(type, next_tags(type.nodes, 0));
      }
      return header[1];
    }
    const Fields fields = next_fields(4, false);
    const ElementType& type = type_numbered(whole(fields[1]));
    const Tag labels = std::min<Tag>(whole(fields[2]), fields.size() - 3);
    const std::vector<Tag> nodes = wholes(std::span(fields).subspan(3 + labels));
    if (type.dimension >= 2 && nodes.size() != type.nodes) {
      reader_.reject(fmt::format("an element of type {} has {} nodes, found {}{}", fields[1],
                                 type.nodes, nodes.size(), truncation_hint()));
    }
    add_element(type, nodes);
    return 1;
  }

  [[nodiscard]] const ElementType& type_numbered(Tag number) const {
    const auto type = element_types().find(number);
    if (type == element_types().end()) {
      reader_.reject(fmt::format(
          "element type {} is not supported; save the mesh with elements of a lower order",
          number));
    }
    return type->second;
  }

  void add_node(Tag tag, const Vec3& position) {
    const auto [node, is_new] =
        nodes_.emplace(tag, Node{static_cast<int>(raw_.nodes.size()), reader_.place()});
    if (!is_new) {
      reader_.reject(fmt::format("node {} is already defined on {}", tag,
                                 reader_.describe(node->second.place)));
    }
    raw_.nodes.push_back(position);
  }

  void add_element(const ElementType& type, std::span<const Tag> nodes) {
    raw_.had_volumes = raw_.had_volumes || type.dimension == 3;
    if (type.dimension < 2 || (type.dimension == 3 && !raw_.faces.empty())) {
      return;
    }
    raw_.is_curved = raw_.is_curved || type.nodes > type.corners;
    MeshElement& element = (type.dimension == 2 ? raw_.faces : raw_.volumes).emplace_back();
    element.place = reader_.place();
    for (const Tag tag : nodes.first(type.corners)) {
      element.corners.push_back(static_cast<int>(corner_tags_.size()));
      corner_tags_.push_back(tag);
    }
  }

  template <typename Number>
  Number binary() {
    const std::string_view given = reader_.next_bytes(sizeof(Number));
    if (given.size() < sizeof(Number)) {
      reject_early_end();
    }
    std::array<char, sizeof(Number)> bytes{};
    std::ranges::copy(given, bytes.begin());
    if (swaps_bytes_) {
      std::ranges::reverse(bytes);
    }
    return std::bit_cast<Number>(bytes);
  }

  template <typename Number>
  void skip_binary(Tag count) {
    for (; count > 0; --count) {
      binary<Number>();
    }
  }

  Vec3 binary_position() { return {binary<double>(), binary<double>(), binary<double>()}; }

  [[nodiscard]] Vec3 position(std::span<const std::string_view> fields) const {
    return {reader_.real(fields[0]), reader_.real(fields[1]), reader_.real(fields[2])};
  }

  // One line of text; or so many of C's int, and then of its size_t.
  std::vector<Tag> next_tags(std::size_t ints, std::size_t sizes) {
    if (!is_binary_) {
      return wholes(next_fields(ints + sizes));
    }
    std::vector<Tag> tags(ints + sizes);
    for (std::size_t i = 0; i < tags.size(); ++i) {
      tags[i] = i >= ints && has_long_sizes_ ? binary<std::uint64_t>() : binary<std::uint32_t>();
    }
    return tags;
  }

  [[nodiscard]] std::vector<Tag> wholes(std::span<const std::string_view> fields) const {
    std::vector<Tag> tags(fields.size());
    std::ranges::transform(fields, tags.begin(), [&](auto field) { return whole(field); });
    return tags;
  }

  [[noreturn]] void reject_early_end() const {
    reader_.reject(
        fmt::format("the file ends inside section {}; is it truncated?", quote(section_)));
  }

  std::string_view next_line() {
    const auto line = reader_.next_line();
    if (!line) {
      reject_early_end();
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

  void skip_section() {
    const std::string end = fmt::format("$End{}", section_);
    // Binary data may go on for longer than any line.
    constexpr std::size_t stride = 4096;
    while (is_binary_ && !reader_.at_end()) {
      const std::size_t found = reader_.ahead().substr(0, stride + end.size()).find(end);
      reader_.next_bytes(std::min(found, stride));
      if (found <= stride) {
        break;
      }
    }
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

  harness::TextReader& reader_;
  bool is_version_4_ = false;
  bool is_binary_ = false;
  bool has_long_sizes_ = false;
  bool swaps_bytes_ = false;
  std::string section_;
  RawMesh raw_;
  std::map<Tag, Node> nodes_;
  // Nodes may follow the elements, so until the end a corner is a place in this list.
  std::vector<Tag> corner_tags_;
};

}  // namespace

RawMesh read_gmsh(harness::TextReader& reader) { return GmshReader(reader).read(); }

}  // namespace benchd::bem
