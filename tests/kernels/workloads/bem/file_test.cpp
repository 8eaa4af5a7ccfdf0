#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>

#include "common/error.h"
#include "kernels/workloads/bem/mesh_file.h"
#include "kernels/workloads/bem/point_file.h"
#include "tests/kernels/conformance.h"

namespace benchd::bem {
namespace {

// Two triangles, with tags out of order, an unused node, a point, a line and a tetrahedron.
const std::string square_22 = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
1
2 1 "A plate"
$EndPhysicalNames
$Nodes
5
30 1 1 0
7 0 0 0
99 0 0 5
12 1 0 0
4 0 1 0
$EndNodes
$Elements
5
1 15 2 0 1 7
2 1 2 0 1 7 12
3 2 2 1 1 7 12 30
4 2 0 7 30 4
5 4 2 0 1 7 12 30 99
$EndElements
)";

const std::string square_41 = R"($MeshFormat
4.1 0 8
$EndMeshFormat
$Entities
0 0 1 0
1 0 0 0 1 1 0 0 0
$EndEntities
$Nodes
3 5 4 99
0 1 0 2
99
7
0 0 5
0 0 0
1 1 0 0
2 1 1 3
30
12
4
1 1 0 0.5 0.5
1 0 0 0.5 0
0 1 0 0 0.5
$EndNodes
$Elements
2 3 1 3
1 1 1 1
1 7 12
2 1 2 2
2 7 12 30
3 7 30 4
$EndElements
)";

std::string edited(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

template <typename Read>
std::string refusal(Read read, const std::string& text) {
  try {
    read({.name = "f", .bytes = text});
  } catch (const Error& error) {
    return error.kind() == ErrorKind::invalid_input ? error.what() : "another kind of error";
  }
  return "no error";
}

template <typename Number>
std::string as_bytes(std::initializer_list<Number> numbers, bool is_swapped = false) {
  std::string bytes;
  for (const Number number : numbers) {
    auto own = std::bit_cast<std::array<char, sizeof(Number)>>(number);
    if (is_swapped) {
      std::ranges::reverse(own);
    }
    bytes.append(own.begin(), own.end());
  }
  return bytes;
}

// A line and a quadrangle.
std::string binary_square_22(bool is_swapped) {
  std::string text =
      "$MeshFormat\n2.2 1 8\n" + as_bytes({1}, is_swapped) + "\n$EndMeshFormat\n$Nodes\n4\n";
  for (const auto& [tag, x, y] : {std::tuple(10, 0., 0.), {2, 1, 0}, {3, 1, 1}, {13, 0, 1}}) {
    text += as_bytes({tag}, is_swapped) + as_bytes({x, y, 0.}, is_swapped);
  }
  return text + "\n$EndNodes\n$Elements\n2\n" +
         as_bytes({1, 1, 0, 1, 10, 2, 3, 1, 2, 2, 0, 1, 10, 2, 3, 13}, is_swapped) +
         "\n$EndElements\n";
}

// With parametric nodes, and a section that is longer than any line.
std::string binary_square_41() {
  const auto sizes = [](std::initializer_list<std::uint64_t> all) { return as_bytes(all); };
  return "$MeshFormat\n4.1 1 8\n" + as_bytes({1}) + "\n$EndMeshFormat\n$Entities\n" +
         std::string(4 << 20, '\0') + "\n$EndEntities\n$Nodes\n" + sizes({1, 4, 1, 4}) +
         as_bytes({1, 1, 1}) + sizes({4, 1, 2, 3, 4}) +
         as_bytes<double>({0, 0, 0, 9, 1, 0, 0, 9, 1, 1, 0, 9, 0, 1, 0, 9}) +
         "\n$EndNodes\n$Elements\n" + sizes({1, 2, 1, 2}) + as_bytes({2, 1, 2}) +
         sizes({2, 1, 1, 2, 3, 2, 1, 3, 4}) + "\n$EndElements\n";
}

std::string binary_square_stl(std::uint32_t declared = 2) {
  const std::string attribute(2, '\0');
  return fmt::format("{:80}", "solid square") + as_bytes({declared}) +
         as_bytes<float>({0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 1, 0}) + attribute +
         as_bytes<float>({0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 1, 0}) + attribute;
}

const std::string square_stl =
    "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 1 1 0\nendloop\n"
    "endfacet\nFACET NORMAL 0 0 0\nOUTER LOOP\nVERTEX 0 0 1e-7\nVERTEX 1 1 0\nVERTEX 0 1 0\n"
    "ENDLOOP\nENDFACET\nendsolid a\n";
const std::string square_corners = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

double volume_of(const Mesh& mesh) {
  double enclosed = 0;
  for (int t = 0; t < mesh.size(); ++t) {
    enclosed += dot(mesh.corner(t, 0), mesh.area_vector(t)) / 3;
  }
  return enclosed;
}

// The unit cube's corners, the middle of its top raised to 2, and these elements.
MendedMesh mesh_on_cube(const std::vector<std::string>& types_and_nodes) {
  std::string text = fmt::format(
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n9\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n"
      "5 0 0 1\n6 1 0 1\n7 1 1 1\n8 0 1 1\n9 .5 .5 2\n$EndNodes\n$Elements\n{}\n",
      types_and_nodes.size());
  for (const std::string& element : types_and_nodes) {
    text += "1 " + edited(element, ":", " 0") + "\n";
  }
  text += "$EndElements\n";
  return read_mesh({.bytes = text});
}

TEST(MeshFile, OtherFormatsAndElementsGiveTheSameSquareAndSayWhatWasDone) {
  const std::string split = "made triangles of 1 polygon";
  const std::string open = "took an open surface, and not that of the volume elements";
  const std::vector<std::array<std::string, 2>> cases{
      {square_22, open},
      {square_41, ""},
      {binary_square_41(), ""},
      {binary_square_22(false), split},
      {binary_square_22(true), split},
      {square_stl, "merged 2 coinciding nodes"},
      {binary_square_stl(), "merged 2 coinciding nodes"},
      {"# a\nmtllib b\n" + square_corners + "vn 0 0 1\nf 1//1 2/1/1 \\\n-2 -1 # c\n", split},
      {square_corners + "v 1 0 0\nf 1 2 3\nf 2 5 3\nf 1 3 4\n",
       "merged 1 coinciding node; dropped 1 collapsed face"},
      {square_corners + "f 1 2 3 4\nf 4 3 2 1\n", "dropped 1 repeated element; " + split},
      {edited(square_22, "4 2 0 7 30 4", "4 9 0 7 30 4 99 99 99"),
       "took only the corners of curved elements; " + open},
      {edited(square_22, "7 30 4", "7 4 30"), "mended the orientation of 1 triangle; " + open}};
  for (const auto& [text, changes] : cases) {
    SCOPED_TRACE(text.substr(0, 400));
    const MendedMesh read = read_mesh({.bytes = text});
    EXPECT_EQ(read.changes, changes);
    EXPECT_THAT(read.mesh.vertices, testing::UnorderedElementsAre(Vec3{0, 0, 0}, Vec3{1, 0, 0},
                                                                  Vec3{1, 1, 0}, Vec3{0, 1, 0}));
    ASSERT_EQ(read.mesh.size(), 2);
    EXPECT_EQ(read.mesh.area_vector(0), (Vec3{0, 0, 0.5}));
    EXPECT_EQ(read.mesh.area_vector(1), (Vec3{0, 0, 0.5}));
  }
}

TEST(MeshFile, AFaceThatIsNotConvexIsSplitWithinItself) {
  const Mesh mesh =
      read_mesh({.bytes = "v 0 0 0\nv 2 1 0\nv 4 0 0\nv 3 1.5 0\nv 2 3 0\nf 1 2 3 4 5"}).mesh;
  double area = 0;
  for (int t = 0; t < mesh.size(); ++t) {
    area += norm(mesh.area_vector(t));
  }
  EXPECT_DOUBLE_EQ(area, 4);
}

TEST(MeshFile, VolumesGiveTheirSurfaceFacingOutwards) {
  for (const auto& [elements, triangles, volume] :
       std::vector<std::tuple<std::vector<std::string>, int, double>>{
           {{"4: 1 2 4 5", "4: 4 2 5 7", "4: 1 2 4 5"}, 6, 0.5},
           {{"6: 1 2 3 5 6 7", "6: 1 3 4 5 7 8"}, 12, 1},
           {{"5: 1 2 3 4 5 6 7 8", "7: 5 6 7 8 9"}, 14, 4. / 3}}) {
    const Mesh mesh = mesh_on_cube(elements).mesh;
    EXPECT_EQ(mesh.size(), triangles);
    EXPECT_NEAR(volume_of(mesh), volume, 1e-12);
  }
}

TEST(MeshFile, AClosedSurfaceIsTurnedOutwardsOnlyIfItIsMixed) {
  std::vector<std::string> inwards{"2: 1 2 4", "2: 1 5 2", "2: 2 5 4", "2: 4 5 1"};
  EXPECT_NEAR(volume_of(mesh_on_cube(inwards).mesh), -1. / 6, 1e-12);
  EXPECT_EQ(mesh_on_cube(inwards).changes, "kept the inward normals of 1 closed piece");
  inwards.emplace_back("2: 4 1 5");
  EXPECT_NEAR(volume_of(mesh_on_cube(inwards).mesh), 1. / 6, 1e-12);
  inwards.erase(inwards.begin() + 3);
  const MendedMesh mixed = mesh_on_cube(inwards);
  EXPECT_NEAR(volume_of(mixed.mesh), 1. / 6, 1e-12);
  EXPECT_EQ(mixed.changes, "mended the orientation of 3 triangles");
}

TEST(GmshFile, OrdinaryFormsGiveTheSameMesh) {
  for (const std::string& text :
       {square_22, square_41, "\xEF\xBB\xBF" + edited(square_41, "\n", " \r\n\r\n"),
        edited(square_22, " ", "\t"), edited(square_22, "30 1 1 0", "30 +1. .1D+01 0E-3"),
        square_22.substr(0, square_22.size() - 1),
        edited(square_22, "5 4 2 0 1 7 12 30 99", "5 2 2 2 1 7 12 30"),
        square_41 + "$NodeData\n1\n\"u\"\n$EndNodeData\n"}) {
    SCOPED_TRACE(text);
    const Mesh mesh = read_mesh({.bytes = text}).mesh;
    EXPECT_EQ(mesh.vertices, (std::vector<Vec3>{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}));
    EXPECT_EQ(mesh.triangles, (std::vector<Corners>{{0, 1, 2}, {0, 2, 3}}));
  }
}

TEST(GmshFile, BrokenFilesAreRefusedWithTheLineAndTheCause) {
  const std::vector<std::array<std::string, 2>> cases{
      {"", "f: the file is empty"},
      {"OFF\n4 2 0\n", "f:1: this is not a Gmsh"},
      {edited(square_41, "4.1 0", "4.1 1"), "f, byte 20: the file says that it is binary"},
      {binary_square_22(false).substr(0, 100), "f, byte 97: the file ends inside section 'Nodes'"},
      {edited(binary_square_22(false), "$Nodes\n4", "$Nodes\n4000000000"), "f, byte "},
      {binary_square_stl(4'000'000'000),
       "f: the file is binary or UTF-16, and no whole binary STL"},
      {square_stl.substr(0, square_stl.find("FACET")), "f:8: the file ends before 'endsolid'"},
      {edited(square_stl, "vertex 1 0 0\n", ""), "f:6: a facet has 3 vertices"},
      {square_corners + "f 1 2 5\n", "f:5: vertex 5 is not defined"},
      {square_corners + "f 0 1 2\n", "f:5: '0' is not the number of a vertex"},
      {square_corners + "f 1 3 2 4\n", "f:5: the face is degenerate"},
      {square_corners + "surf 0 1 0 1 1 2 3 4\n", "f:5: 'surf' is no part"},
      {square_corners + "v 3 5 7\nf 1 2 3\nf 2 3 4\nf 3 4 5\nf 4 5 1\nf 5 1 2\n",
       "f:8: the surface has no orientation"},
      {edited(square_41, "4.1 0", "4 0"), "f:2: Gmsh format 4.0 is not supported"},
      {square_22.substr(0, square_22.find("$EndElements")), "f:22: the file ends inside"},
      {edited(square_22, "30 1 1 0", "30 1 nan 0"), "f:10: 'nan' is not a finite"},
      {edited(square_22, "30 1 1 0", "30 1 1,5 0"), "f:10: '1,5' has a decimal comma"},
      {edited(square_22, "$Nodes\n5", "$Nodes\n1000000000000"), "f:15: $Nodes has fewer entries"},
      {edited(square_22, "$Nodes\n5", "$Nodes\n4"), "f:14: expected $EndNodes"},
      {edited(square_41, "3 5 4 99", "3 6 4 99"), "f:23: $Nodes declares 6 entries, but has 5"},
      {edited(square_22, "99 0 0 5", "7 0 0 5"), "f:12: node 7 is already defined on line 11"},
      {edited(square_22, "7 30 4", "7 30 5"), "f:21: node 5 is not defined"},
      {edited(square_22, "4 0 1 0", "4 2 2 0"), "f:21: the triangle is degenerate"},
      {edited(square_22, "7 30 4", "7 30 30"), "f:21: the triangle is degenerate"},
      {edited(square_22, "5 4 2 0 1 7 12 30 99", "5 2 0 7 30 99"),
       "f:22: an edge has three triangles"},
      {edited(square_22, "5 4 2", "5 34 2"), "f:22: element type 34 is not supported"},
      {square_41.substr(0, square_41.find("$Elements")), "f: the mesh has no triangles"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal(read_mesh, text), testing::StartsWith(message));
  }
}

TEST(GmshFile, PublishedMeshesHaveTheirSizesAndVolumes) {
  for (const auto& [name, vertices, triangles, volume] :
       {std::tuple{"cuboid_triangle.msh", 272, 540, 8.0},
        {"torus.msh", 760, 1520, 12.0},
        {"sphere.msh", 164, 324, 4.04351882377}}) {
    const auto text = test::read_test_data(std::string("bem/meshes/") + name);
    if (!text) {
      GTEST_SKIP() << "skipped: BENCHD_TEST_DATA is not set";
    }
    const Mesh mesh = read_mesh({.bytes = *text}).mesh;
    EXPECT_EQ(mesh.vertices.size(), vertices);
    EXPECT_EQ(mesh.size(), triangles);
    EXPECT_NEAR(volume_of(mesh), volume, 1e-9);
  }
}

TEST(PointFile, OrdinaryFormsGiveTheSamePoints) {
  for (const char* text :
       {"0.5 1 -2\n3 4 5\n", "Probe points\n\nx,y,z\r\n0.5,1,-2\r\n3,4,5",
        "# x y z\n.5\t1.\t-2D0 # near\n3 4 5\n",
        "name;Z [m];X [m];Y [m]\na;-2;0.5;1\nb;5;3;4\n;;;\n", "0,5;1;-2\n3;4;5\n",
        ",0,1,2\n0,0.5,1,-2\n1,3,4,5\n", "Our probe points\n0.5 1 -2\n3 4 5\n"}) {
    EXPECT_EQ(read_points({.bytes = text}), (std::vector<Vec3>{{0.5, 1, -2}, {3, 4, 5}})) << text;
  }
}

TEST(PointFile, BrokenFilesAreRefusedWithTheLineAndTheCause) {
  const std::vector<std::array<std::string, 2>> cases{
      {"x y z\n", "f: found no points"},
      {"0,5 1 2\n3 4 5\n", "f:1: '0,5' has a decimal comma"},
      {"0,1,2\n3,4,5\n", "f:1: this may be pandas' header"},
      {"0 1 2\n3.0 4.5 5.0\n", "f:1: this may be pandas' header"},
      {"r theta phi\n3 4 5\n", "f:1: the header has no column for x, y, z"},
      {"nan 1 2\n3 4 5\n", "f:1: 'nan' is not a finite"},
      {"1 oops 2\n3 4 5\n", "f:1: 'oops' is not a number"},
      {"1,2,3\n#DIV/0!,4,5\n", "f:2: '#DIV/0!,4,5' has a spreadsheet's error"},
      {"1,#N/A,3\n", "f:1: '1,#N/A,3' has a spreadsheet's error"},
      {"x,y,z\nabout 1,2,3\n4,5,6\n", "f:2: 'about 1' is not a number"},
      {"1 2 3 mic near door\n4 5 6\n", "f:1: expected 3 columns"},
      {"(1, 2, 3)\n4 5 6\n", "f:1: '(1"},
      {"1 2 3 4\n", "f:1: expected 3 columns (x y z), found 4"},
      {"1 2 3\n4 5", "f:2: expected 3 columns as above, found 2; is the file truncated?"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal(read_points, text), testing::StartsWith(message));
  }
}

}  // namespace
}  // namespace benchd::bem
