#include <gmock/gmock.h>

#include "common/error.h"
#include "kernels/workloads/bem/gmsh_file.h"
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

TEST(GmshFile, OrdinaryFormsGiveTheSameMesh) {
  for (const std::string& text :
       {square_22, square_41, "\xEF\xBB\xBF" + edited(square_41, "\n", " \r\n\r\n"),
        edited(square_22, " ", "\t"), edited(square_22, "30 1 1 0", "30 +1. .1D+01 0E-3"),
        square_22.substr(0, square_22.size() - 1),
        edited(square_22, "5 4 2 0 1 7 12 30 99", "5 2 2 2 1 7 12 30"),
        square_41 + "$NodeData\n1\n\"u\"\n$EndNodeData\n"}) {
    SCOPED_TRACE(text);
    const Mesh mesh = read_gmsh({.bytes = text});
    EXPECT_EQ(mesh.vertices, (std::vector<Vec3>{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}));
    EXPECT_EQ(mesh.triangles, (std::vector<Corners>{{0, 1, 2}, {0, 2, 3}}));
  }
}

TEST(GmshFile, BrokenFilesAreRefusedWithTheLineAndTheCause) {
  const std::vector<std::array<std::string, 2>> cases{
      {"", "f: the file is empty"},
      {"OFF\n4 2 0\n", "f:1: this is not a Gmsh"},
      {edited(square_41, "4.1 0 8", std::string("4.1 1 8\n\1\0\0\0", 12)),
       "f:2: this is a binary Gmsh"},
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
      {edited(square_22, "4 0 1 0", "4 1 0 0"),
       "f:14: this node is at the same point as that on line 13"},
      {edited(square_22, "4 0 1 0", "4 1 0 1e-16"), "f:14: this node is at the same point"},
      {edited(square_22, "7 30 4", "30 7 4"), "f:21: mixed orientation"},
      {edited(square_22, "7 30 4", "30 12 7"), "f:21: this triangle has the same nodes"},
      {edited(square_22, "5 4 2 0 1 7 12 30 99", "5 2 0 7 30 99"),
       "f:22: an edge has three triangles"},
      {edited(square_22, "5 4 2", "5 3 2"), "f:22: element type 3 is a quadrangle"},
      {edited(square_41, "2 1 2 2", "3 1 4 2"), "f: the mesh has no triangles"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal(read_gmsh, text), testing::StartsWith(message));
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
    const Mesh mesh = read_gmsh({.bytes = *text});
    EXPECT_EQ(mesh.vertices.size(), vertices);
    EXPECT_EQ(mesh.size(), triangles);
    double enclosed = 0;
    for (int t = 0; t < mesh.size(); ++t) {
      enclosed += dot(mesh.corner(t, 0), mesh.area_vector(t)) / 3;
    }
    EXPECT_NEAR(enclosed, volume, 1e-9);
  }
}

TEST(PointFile, OrdinaryFormsGiveTheSamePoints) {
  for (const char* text : {"0.5 1 -2\n3 4 5\n", "Probe points\n\nx,y,z\r\n0.5,1,-2\r\n3,4,5",
                           "# x y z\n.5\t1.\t-2D0 # near\n3 4 5\n",
                           "name;Z [m];X [m];Y [m]\na;-2;0.5;1\nb;5;3;4\n;;;\n"}) {
    EXPECT_EQ(read_points({.bytes = text}), (std::vector<Vec3>{{0.5, 1, -2}, {3, 4, 5}})) << text;
  }
}

TEST(PointFile, BrokenFilesAreRefusedWithTheLineAndTheCause) {
  const std::vector<std::array<std::string, 2>> cases{
      {"x y z\n", "f: found no points"},
      {"0,5 1 2\n3 4 5\n", "f:1: '0,5' has a decimal comma"},
      {"0,5;1;2\n3;4;5\n", "f:1: '0,5' has a decimal comma"},
      {"nan 1 2\n3 4 5\n", "f:1: 'nan' is not a finite"},
      {"1 oops 2\n3 4 5\n", "f:1: 'oops' is not a number"},
      {"1,2,3\n#DIV/0!,4,5\n", "f:2: '#DIV/0!,4,5' begins with a spreadsheet's error"},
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
