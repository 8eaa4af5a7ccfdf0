#include "kernels/workloads/nbody/reference.h"

namespace benchd::nbody {

Field field_at(const Bodies& bodies, std::size_t index, double softening) {
  Field field;
  for (std::size_t other = 0; other < bodies.size(); ++other) {
    if (other == index) {
      continue;
    }
    const Vec3 offset = bodies[other].position - bodies[index].position;
    const double distance = std::sqrt(squared_norm(offset) + softening * softening);
    const double depth = bodies[other].mass / distance;
    const Vec3 pull = (depth / (distance * distance)) * offset;
    field.acceleration += pull;
    field.potential -= depth;
    field.total_pull += norm(pull);
  }
  return field;
}

double kinetic_energy(const Bodies& bodies) {
  double energy = 0;
  for (const Body& body : bodies) {
    energy += body.mass * squared_norm(body.velocity) / 2;
  }
  return energy;
}

double potential_energy(const Bodies& bodies, double softening) {
  double energy = 0;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    energy += bodies[i].mass * field_at(bodies, i, softening).potential / 2;
  }
  return energy;
}

Vec3 centre_of_mass(const Bodies& bodies) {
  Vec3 moment;
  double mass = 0;
  for (const Body& body : bodies) {
    moment += body.mass * body.position;
    mass += body.mass;
  }
  return (1 / mass) * moment;
}

Vec3 next_position(const Body& body, const Vec3& acceleration, double dt) {
  return body.position + dt * body.velocity + (dt * dt / 2) * acceleration;
}

Vec3 next_velocity(const Body& body, const Vec3& acceleration, const Vec3& next_acceleration,
                   double dt) {
  return body.velocity + (dt / 2) * (acceleration + next_acceleration);
}

}  // namespace benchd::nbody
