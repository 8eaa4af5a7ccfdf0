#include "kernels/workloads/nbody/validation.h"

#include <algorithm>
#include <limits>

#include "kernels/harness/base/random.h"
#include "kernels/harness/measure/validation.h"
#include "kernels/workloads/nbody/reference.h"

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

// Some tens of roundings within one pull, and a random walk of them along the sum.
double tolerance_of_sums(const Setup& setup) {
  return (40 + 4 * std::sqrt(static_cast<double>(setup.count))) *
         harness::roundoff_of(setup.is_fp64);
}

template <typename Real>
class RangeOf {
 public:
  RangeOf(const Setup& setup, const Bodies& bodies) : setup_(setup) {
    double lightest = 1;
    for (const Body& body : bodies) {
      lightest = body.mass > 0 ? std::min(lightest, body.mass) : lightest;
    }
    reach_ = std::cbrt(lightest) / std::cbrt(Limits::min() * margin);
  }

  bool is_left(Bodies& bodies, std::uint64_t steps) const {
    const std::uint64_t affordable = affordable_pulls / setup_.count / setup_.count;
    const std::uint64_t followed = affordable < 2 ? 0 : std::min(steps, affordable - 1);
    if (followed > 0 && is_left_on_the_way(bodies, followed)) {
      return true;
    }
    const double coasting = setup_.dt * static_cast<double>(steps - followed);
    return std::ranges::any_of(
        harness::sample_indices(setup_.count, affordable_pulls / setup_.count), [&](std::size_t i) {
          const Field field = field_at(bodies, i, setup_.softening);
          const Vec3 velocity = bodies[i].velocity + setup_.dt * field.acceleration;
          return !holds(field, bodies[i].position + coasting * velocity);
        });
  }

 private:
  using Limits = std::numeric_limits<Real>;
  // Digits are lost well before a pull vanishes or overflows.
  static constexpr double margin = 1e6;
  static constexpr std::uint64_t affordable_pulls = std::uint64_t{1} << 26;

  [[nodiscard]] bool holds(const Field& field, const Vec3& position) const {
    return field.total_pull < Limits::max() / margin && norm(position) + setup_.softening < reach_;
  }

  // Positions are rounded as on a device, where bodies that come close enough then collide.
  bool is_left_on_the_way(Bodies& bodies, std::uint64_t steps) const {
    std::vector<Vec3> accelerations(bodies.size());
    for (std::uint64_t step = 0; step <= steps; ++step) {
      for (std::size_t i = 0; step > 0 && i < bodies.size(); ++i) {
        const auto [x, y, z] = next_position(bodies[i], accelerations[i], setup_.dt);
        bodies[i].position = {static_cast<Real>(x), static_cast<Real>(y), static_cast<Real>(z)};
      }
      for (std::size_t i = 0; i < bodies.size(); ++i) {
        const Field field = field_at(bodies, i, setup_.softening);
        if (!holds(field, bodies[i].position)) {
          return true;
        }
        bodies[i].velocity = next_velocity(bodies[i], accelerations[i], field.acceleration,
                                           step > 0 ? setup_.dt : 0);
        accelerations[i] = field.acceleration;
      }
    }
    return false;
  }

  Setup setup_;
  // Beyond this, a mass over the cube of a distance underflows.
  double reach_;
};

}  // namespace

bool diverges(const Setup& setup, Bodies bodies, std::uint64_t steps) {
  return setup.is_fp64 ? RangeOf<double>(setup, bodies).is_left(bodies, steps)
                       : RangeOf<float>(setup, bodies).is_left(bodies, steps);
}

harness::Tolerances reordering_tolerances(const Setup& setup, const Evidence& evidence) {
  // Where a body's pulls cancel, its partial sums are as large as other bodies' whole ones. Atomics
  // add only one sum in 256, so their walk is a sixteenth of the whole.
  double mean = 0;
  double largest = 0;
  for (const Vec3& acceleration : evidence.next.accelerations) {
    mean += norm(acceleration) / static_cast<double>(setup.count);
    largest = std::max(largest, norm(acceleration));
  }
  const double roundings = 4 * harness::roundoff_of(setup.is_fp64);
  harness::Tolerance acceleration{.relative = roundings, .span = 4};
  harness::Tolerance velocity = acceleration;
  harness::Tolerance position = acceleration;
  for (std::size_t i = 0; i < setup.count; ++i) {
    const Body& body = evidence.next.bodies[i];
    const double of_pull =
        tolerance_of_sums(setup) * (norm(evidence.next.accelerations[i]) + mean + largest / 16);
    const double of_speed =
        setup.dt * of_pull +
        roundings * (norm(body.velocity) + setup.dt * norm(evidence.last.accelerations[i]));
    acceleration.absolute.push_back(of_pull);
    velocity.absolute.push_back(of_speed);
    position.absolute.push_back(setup.dt * (2 * of_speed + setup.dt * of_pull));
  }
  return {{"acceleration", acceleration}, {"velocity", velocity}, {"coming_position", position}};
}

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
  const double sum_tolerance = tolerance_of_sums(setup);
  return {{"acceleration", acceleration.value(), sum_tolerance},
          {"net_force", net_force_error(evidence.next), sum_tolerance},
          {"potential", potential.value(), sum_tolerance},
          {"integration", integration_error(setup.dt, initial, evidence), 8 * rounding}};
}

}  // namespace benchd::nbody
