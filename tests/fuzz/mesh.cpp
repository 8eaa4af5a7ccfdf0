// Gmsh, STL and OBJ files, and what is mended in them.

#include <algorithm>

#include "kernels/workloads/bem/mesh_file.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {

void try_input(std::string_view input) {
  may_refuse([&] {
    const bem::Surface surface(bem::read_mesh({.name = "input", .bytes = input}).mesh);
    const bem::Census census = take_census(surface);
    require(census.triangles > 0 && surface.path.size() == census.triangles);
    require(census.touching_pairs() <= census.triangles * census.triangles);
    for (const bem::Corners& corners : surface.mesh.triangles) {
      const auto [lowest, highest] = std::ranges::minmax(corners);
      require(lowest >= 0 && highest < std::ssize(surface.mesh.vertices));
    }
    const std::vector<bem::HalfEdge> sides = sorted_half_edges(surface.mesh);
    for (std::size_t i = 1; i < sides.size(); ++i) {
      require(sides[i - 1].ends != sides[i].ends ||
              sides[i - 1].runs_upward != sides[i].runs_upward);
    }
  });
}

}  // namespace benchd::fuzz
