#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/workloads/nbody/bodies.h"

namespace benchd::nbody {

// A Plummer sphere of equal masses at rest at the origin, in virial equilibrium and standard units:
// total mass 1, kinetic energy 1/4, potential energy -1/2. The same to the bit on every machine.
Bodies make_plummer_sphere(std::size_t count, std::uint64_t seed);

}  // namespace benchd::nbody
