#include "kernels/workloads/bem/mesh_file.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/endian/conversion.hpp>
#include <span>

#include "common/error.h"
#include "kernels/harness/io/table_reader.h"
#include "kernels/workloads/bem/gmsh_file.h"

namespace benchd::bem {
namespace {

// STL and OBJ are written in single precision.
constexpr double single_resolution = 1e-6;

void add_vertex(RawMesh& raw, std::span<const std::string_view> words,
                const harness::TextReader& reader) {
  if (words.size() < 4) {
    reader.reject(fmt::format("a vertex has 3 coordinates, found {}", words.size() - 1));
  }
  raw.nodes.push_back({reader.real(words[1]), reader.real(words[2]), reader.real(words[3])});
}

void add_facet(RawMesh& raw, std::size_t place) {
  const auto end = static_cast<int>(raw.nodes.size());
  raw.faces.push_back({{end - 3, end - 2, end - 1}, place});
}

template <typename Number>
Number little_endian_at(std::string_view bytes, std::size_t offset) {
  return boost::endian::endian_load<Number, sizeof(Number), boost::endian::order::little>(
      reinterpret_cast<const unsigned char*>(&bytes[offset]));
}

// It has no signature: only its length tells it from any other binary file.
RawMesh read_binary_stl(harness::TextReader& reader) {
  constexpr std::size_t header_bytes = 84;
  constexpr std::size_t facet_bytes = 50;
  constexpr std::size_t vector_bytes = 12;
  if (reader.ahead().size() < header_bytes) {
    reader.require_text();
  }
  const auto declared =
      little_endian_at<std::uint32_t>(reader.next_bytes(header_bytes), header_bytes - 4);
  RawMesh raw{.resolution = single_resolution};
  while (raw.faces.size() < declared && reader.ahead().size() >= facet_bytes) {
    const std::string_view facet = reader.next_bytes(facet_bytes);
    // The normal comes first.
    for (std::size_t start = vector_bytes; start <= 3 * vector_bytes; start += vector_bytes) {
      raw.nodes.push_back({little_endian_at<float>(facet, start),
                           little_endian_at<float>(facet, start + 4),
                           little_endian_at<float>(facet, start + 8)});
    }
    add_facet(raw, reader.place());
  }
  const std::size_t found = raw.faces.size();
  if (found < declared || reader.ahead().size() >= facet_bytes) {
    fail(ErrorKind::invalid_input,
         "{}: the file is binary or UTF-16, and no whole binary STL: it declares {} triangles, but "
         "has {}; is it truncated, or text that must be saved as UTF-8?",
         reader.name(), declared, found < declared ? std::to_string(found) : "more");
  }
  return raw;
}

RawMesh read_text_stl(harness::TextReader& reader) {
  RawMesh raw{.resolution = single_resolution};
  bool is_ended = false;
  std::size_t facet_line = 0;
  while (const auto line = reader.next_line()) {
    const auto words = harness::split_at_blanks(*line);
    const std::string keyword = boost::to_lower_copy(std::string(words[0]));
    const std::size_t corners = raw.nodes.size() - 3 * raw.faces.size();
    is_ended = keyword == "endsolid" || (keyword == "end" && boost::icontains(*line, "solid"));
    if (keyword == "vertex") {
      add_vertex(raw, words, reader);
    } else if (keyword == "endloop" && corners == 3) {
      add_facet(raw, facet_line);
    } else if (keyword == "endloop" || corners > 0) {
      reader.reject(fmt::format("a facet has 3 vertices and then 'endloop'; found {} and then {}",
                                corners, harness::quote(words[0])));
    } else if (keyword == "facet") {
      facet_line = reader.line_number();
    } else if (!is_ended && keyword != "solid" && keyword != "outer" && keyword != "endfacet" &&
               keyword != "color") {
      reader.reject(fmt::format("{} is no keyword of STL", harness::quote(words[0])));
    }
  }
  if (!is_ended) {
    reader.reject("the file ends before 'endsolid'; is it truncated?");
  }
  return raw;
}

// Of "f 1/1/1 2/2/1 -1/3/1". A negative number counts back from the last vertex so far.
void add_obj_face(RawMesh& raw, std::span<const std::string_view> words,
                  const harness::TextReader& reader) {
  // Splitting a face may take the cube of this.
  constexpr std::size_t most_corners = 256;
  if (words.size() < 3 || words.size() > most_corners) {
    reader.reject(fmt::format("a face has 3 to {} corners, found {}", most_corners, words.size()));
  }
  MeshElement& face = raw.faces.emplace_back(MeshElement{.place = reader.line_number()});
  for (const std::string_view word : words) {
    const double number = reader.real(word.substr(0, word.find('/')));
    const double node = number < 0 ? static_cast<double>(raw.nodes.size()) + number : number - 1;
    if (node < 0 || node > 1e9 || node != std::floor(node)) {
      reader.reject(fmt::format("{} is not the number of a vertex", harness::quote(word)));
    }
    face.corners.push_back(static_cast<int>(node));
  }
}

// Without its comment, and with the lines that continue it.
std::string obj_statement(std::string_view line, harness::TextReader& reader) {
  constexpr std::size_t longest = std::size_t{1} << 20;
  std::string statement(line.substr(0, line.find('#')));
  while (statement.ends_with('\\') && statement.size() < longest) {
    statement.back() = ' ';
    line = reader.next_line().value_or("");
    statement += line.substr(0, line.find('#'));
  }
  return statement;
}

// Free-form surfaces are not among what is passed over: that would leave holes.
RawMesh read_obj(harness::TextReader& reader) {
  constexpr std::array<std::string_view, 13> passed_over{
      "vt", "vn", "vp", "g", "o", "s", "l", "p", "mg", "mtllib", "usemtl", "maplib", "usemap"};
  RawMesh raw{.resolution = single_resolution};
  while (const auto line = reader.next_line()) {
    const std::string statement = obj_statement(*line, reader);
    const auto words = harness::split_at_blanks(statement);
    if (words.empty() || std::ranges::count(passed_over, words[0]) > 0) {
      continue;
    }
    if (words[0] == "v") {
      add_vertex(raw, words, reader);
    } else if (words[0] == "f") {
      add_obj_face(raw, std::span(words).subspan(1), reader);
    } else {
      reader.reject(raw.nodes.empty() ? "this is not a Gmsh, STL or OBJ file"
                                      : fmt::format("{} is no part of an OBJ file of flat faces",
                                                    harness::quote(words[0])));
    }
  }
  for (const auto& [corners, place] : raw.faces) {
    if (const int last = std::ranges::max(corners); last >= std::ssize(raw.nodes)) {
      reader.reject_at(place, fmt::format("vertex {} is not defined", last + 1));
    }
  }
  return raw;
}

RawMesh read_raw_mesh(harness::TextReader& reader) {
  std::string_view start = reader.ahead();
  start.remove_prefix(std::min(start.size(), start.find_first_not_of(" \t\r\n")));
  if (start.starts_with("$MeshFormat") || start.starts_with("$Comments")) {
    return read_gmsh(reader);
  }
  // A binary STL may begin with "solid" too.
  if (reader.looks_binary()) {
    return read_binary_stl(reader);
  }
  return boost::istarts_with(start, "solid") ? read_text_stl(reader) : read_obj(reader);
}

}  // namespace

MendedMesh read_mesh(const harness::InputFile& file) {
  harness::TextReader reader(
      file, {.wanted = {.extensions = {".msh", ".stl", ".obj"}}, .may_be_binary = true});
  return mend(read_raw_mesh(reader), reader);
}

}  // namespace benchd::bem
