#include "kernels/nbody/validation.h"

#include <algorithm>

#include "kernels/harness/random.h"
#include "kernels/harness/validation.h"
#include "kernels/nbody/reference.h"

namespace benchd::nbody {
namespace {

using harness::WorstError;

// The reference sums about this many pulls for each state, which covers every body up to N = 2048.
constexpr std::size_t reference_pulls = std::size_t{1} << 22;
constexpr std::size_t fewest_checked_bodies = 64;

// The pulls cancel in pairs. Unlike the sampled check, this sum sees every body.
double net_force_error(const State& state) {
  Vec3 net;
  double total = 0;
  for (std::size_t i = 0; i < state.bodies.size(); ++i) {
    net += state.bodies[i].mass * state.accelerations[i];
    total += state.bodies[i].mass * norm(state.accelerations[i]);
  }
  WorstError error;
  error.add(norm(net), total);
  return error.value();
}

void compare_bodies(const Body& actual, const Body& expected, double position_scale,
                    double velocity_scale, WorstError& error) {
  error.add(actual.mass - expected.mass, expected.mass);
  error.add(norm(actual.position - expected.position), position_scale);
  error.add(norm(actual.velocity - expected.velocity), velocity_scale);
}

// The run must start from the given bodies, and each body must follow velocity Verlet under the
// accelerations that the variant computed.
double integration_error(double dt, const Bodies& initial, const Evidence& evidence) {
  WorstError error;
  for (std::size_t i = 0; i < initial.size(); ++i) {
    compare_bodies(evidence.first.bodies[i], initial[i], norm(initial[i].position),
                   norm(initial[i].velocity), error);

    const Body& body = evidence.last.bodies[i];
    const Vec3& before = evidence.last.accelerations[i];
    const Vec3& after = evidence.next.accelerations[i];
    const Body expected{.mass = initial[i].mass,
                        .position = next_position(body, before, dt),
                        .velocity = next_velocity(body, before, after, dt)};
    compare_bodies(evidence.next.bodies[i], expected,
                   norm(body.position) + dt * (norm(body.velocity) + dt * norm(before)),
                   norm(body.velocity) + dt * (norm(before) + norm(after)), error);
  }
  return error.value();
}

}  // namespace

std::vector<Finding> validate(const Setup& setup, const Bodies& initial, const Evidence& evidence) {
  WorstError acceleration;
  WorstError potential;
  const std::size_t checked = std::max(fewest_checked_bodies, reference_pulls / setup.count);
  for (const std::size_t i : harness::sample_indices(setup.count, checked)) {
    const Field last = field_at(evidence.last.bodies, i, setup.softening);
    const Field next = field_at(evidence.next.bodies, i, setup.softening);
    acceleration.add(norm(evidence.last.accelerations[i] - last.acceleration), last.total_pull);
    acceleration.add(norm(evidence.next.accelerations[i] - next.acceleration), next.total_pull);
    potential.add(evidence.potentials[i] - last.potential, -last.potential);
  }

  const double rounding = harness::roundoff_of(setup.is_fp64);
  // Some tens of roundings within one pull, and a random walk of them along the sum.
  const double sum_tolerance = (40 + 4 * std::sqrt(static_cast<double>(setup.count))) * rounding;
  return {{"acceleration", acceleration.value(), sum_tolerance},
          {"net_force", net_force_error(evidence.next), sum_tolerance},
          {"potential", potential.value(), sum_tolerance},
          {"integration", integration_error(setup.dt, initial, evidence), 8 * rounding}};
}

}  // namespace benchd::nbody
