#include <algorithm>

#include "kernels/workloads/bem/gmsh_file.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {

void try_input(std::string_view input) {
  may_refuse([&] {
    const bem::Surface surface(bem::read_gmsh({.name = "input", .bytes = input}));
    const bem::Census census = take_census(surface);
    require(census.triangles > 0 && surface.path.size() == census.triangles);
    require(census.touching_pairs() <= census.triangles * census.triangles);
    for (const bem::Corners& corners : surface.mesh.triangles) {
      const auto [lowest, highest] = std::ranges::minmax(corners);
      require(lowest >= 0 && highest < std::ssize(surface.mesh.vertices));
    }
  });
}

}  // namespace benchd::fuzz
