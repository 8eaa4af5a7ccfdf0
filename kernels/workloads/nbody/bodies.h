#pragma once

#include <vector>

#include "kernels/harness/base/vec3.h"

namespace benchd::nbody {

using harness::Vec3;

struct Body {
  double mass = 0;
  Vec3 position;
  Vec3 velocity;

  bool operator==(const Body&) const = default;
};

using Bodies = std::vector<Body>;

}  // namespace benchd::nbody
