#pragma once

#include <cstddef>
#include <vector>

#include "kernels/workloads/nbody/quad.h"
#include "kernels/workloads/nbody/variant.h"

// Bodies as CUDA, OpenCL and SYCL hold them.
namespace benchd::nbody {

// Padding has no mass, and lies where no body can, yet near enough for r^2 to fit in a float.
inline constexpr double padding_coordinate = 1e18;

template <typename Real>
Quad<Real> pack(const Vec3& vector, double fourth) {
  return {static_cast<Real>(vector.x), static_cast<Real>(vector.y), static_cast<Real>(vector.z),
          static_cast<Real>(fourth)};
}

template <typename Real>
std::vector<Quad<Real>> pack_positions(const Bodies& bodies, std::size_t padded_count) {
  std::vector<Quad<Real>> positions;
  positions.reserve(padded_count);
  for (const Body& body : bodies) {
    positions.push_back(pack<Real>(body.position, body.mass));
  }
  positions.resize(padded_count,
                   pack<Real>({padding_coordinate, padding_coordinate, padding_coordinate}, 0));
  return positions;
}

template <typename Real>
std::vector<Quad<Real>> pack_velocities(const Bodies& bodies) {
  std::vector<Quad<Real>> velocities;
  velocities.reserve(bodies.size());
  for (const Body& body : bodies) {
    velocities.push_back(pack<Real>(body.velocity, 0));
  }
  return velocities;
}

// Each pointer is as harness::Region's, to `count` quads.
template <typename Real>
harness::Outputs packed_outputs(std::size_t count, void* acceleration, void* velocity,
                                void* position, void* coming_position) {
  const auto output = [&](const char* name, void* memory, bool is_carried) {
    return harness::Output{.name = name,
                           .region = {memory, count * sizeof(Quad<Real>)},
                           .format = harness::real_format(sizeof(Real) == sizeof(double)),
                           .is_carried = is_carried};
  };
  return {.buffers = {output("acceleration", acceleration, true),
                      output("velocity", velocity, true), output("position", position, false),
                      output("coming_position", coming_position, true)}};
}

template <typename Real>
State unpack_state(const std::vector<Quad<Real>>& positions,
                   const std::vector<Quad<Real>>& velocities,
                   const std::vector<Quad<Real>>& accelerations) {
  const auto widen = [](const Quad<Real>& quad) { return Vec3{quad.x, quad.y, quad.z}; };
  State state;
  state.bodies.reserve(positions.size());
  state.accelerations.reserve(positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    state.bodies.push_back({positions[i].w, widen(positions[i]), widen(velocities[i])});
    state.accelerations.push_back(widen(accelerations[i]));
  }
  return state;
}

}  // namespace benchd::nbody
