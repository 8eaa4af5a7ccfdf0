#pragma once

#include <cstddef>

#include "kernels/workloads/nbody/bodies.h"

// The mathematics in plain serial fp64, with G = 1. No variant shares any of this code.
namespace benchd::nbody {

// Of all the other bodies, at one body.
struct Field {
  Vec3 acceleration;
  double potential = 0;
  // The sum of the pulls' magnitudes, which is what rounding errors scale with.
  double total_pull = 0;
};

Field field_at(const Bodies& bodies, std::size_t index, double softening);

double kinetic_energy(const Bodies& bodies);
double potential_energy(const Bodies& bodies, double softening);
Vec3 centre_of_mass(const Bodies& bodies);

// The two halves of a velocity Verlet step.
Vec3 next_position(const Body& body, const Vec3& acceleration, double dt);
Vec3 next_velocity(const Body& body, const Vec3& acceleration, const Vec3& next_acceleration,
                   double dt);

}  // namespace benchd::nbody
