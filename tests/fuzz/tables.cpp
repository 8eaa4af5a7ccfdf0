// NBabel's bodies and the points of a potential, which share one reader of tables.

#include <cmath>

#include "kernels/workloads/bem/point_file.h"
#include "kernels/workloads/nbody/body_file.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {
namespace {

std::string written(const nbody::BodyFile& file) {
  std::string text;
  for (std::size_t i = 0; i < file.bodies.size(); ++i) {
    text += nbody::format_body(file.ids.at(i), file.bodies[i]);
  }
  return text;
}

}  // namespace

void try_input(std::string_view input) {
  const harness::InputFile file{.name = "input", .bytes = input};
  may_refuse([&] {
    for (const auto& [x, y, z] : bem::read_points(file)) {
      require(std::isfinite(x) && std::isfinite(y) && std::isfinite(z));
    }
  });

  std::string saved;
  may_refuse([&] {
    const nbody::BodyFile bodies = nbody::read_bodies(file);
    saved = written(bodies);
    nbody::require_computable<double>(bodies, 0);
    nbody::require_computable<float>(bodies, 0);
  });
  // What --save writes must come back to the bit.
  require(saved.empty() || written(nbody::read_bodies({.name = "saved", .bytes = saved})) == saved);
}

}  // namespace benchd::fuzz
