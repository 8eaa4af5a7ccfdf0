// The method is that of Aarseth, Henon and Wielen (1974), rearranged to need only arithmetic and
// square roots, which IEEE 754 rounds the same everywhere, unlike pow, sin and cos.

#include "kernels/workloads/nbody/plummer.h"

#include <algorithm>

#include "kernels/harness/base/random.h"
#include "kernels/workloads/nbody/reference.h"

namespace benchd::nbody {
namespace {

// The outermost thousandth of the mass would lie arbitrarily far out.
constexpr double kept_mass_fraction = 0.999;
// Up to here, summing every pair takes milliseconds.
constexpr std::size_t largest_exact_count = 2048;

Vec3 draw_direction(harness::Random& random) {
  for (;;) {
    const Vec3 point{random.symmetric(), random.symmetric(), random.symmetric()};
    const double length = norm(point);
    if (length > 1e-3 && length <= 1) {
      return (1 / length) * point;
    }
  }
}

// The mass within r is s^3 with s = r / sqrt(1 + r^2), and the largest of three uniform numbers is
// distributed as the cube root of one.
double draw_radius(harness::Random& random) {
  for (;;) {
    const double s = std::max({random.unit(), random.unit(), random.unit()});
    if (s * s * s < kept_mass_fraction) {
      return s / std::sqrt(1 - s * s);
    }
  }
}

// A fraction q of the escape speed has density q^2 (1 - q^2)^3.5, which stays under 0.1.
double draw_speed(harness::Random& random, double radius) {
  for (;;) {
    const double q = random.unit();
    const double rest = 1 - q * q;
    if (0.1 * random.unit() < q * q * rest * rest * rest * std::sqrt(rest)) {
      return q * std::sqrt(2 / std::sqrt(1 + radius * radius));
    }
  }
}

// Treats each body as a spherical shell, which is off by about 1/N and takes N log N time.
double shell_potential_energy(const Bodies& bodies) {
  std::vector<double> radii(bodies.size());
  std::ranges::transform(bodies, radii.begin(), [](const Body& b) { return norm(b.position); });
  std::ranges::sort(radii);
  const double mass = bodies.front().mass;
  double energy = 0;
  for (std::size_t inside = 0; inside < radii.size(); ++inside) {
    energy -= mass * mass * static_cast<double>(inside) / radii[inside];
  }
  return energy;
}

}  // namespace

Bodies make_plummer_sphere(std::size_t count, std::uint64_t seed) {
  harness::Random random(seed);
  Bodies bodies(count);
  Vec3 centre;
  Vec3 drift;
  for (Body& body : bodies) {
    const double radius = draw_radius(random);
    const double speed = draw_speed(random, radius);
    body.mass = 1 / static_cast<double>(count);
    body.position = radius * draw_direction(random);
    body.velocity = speed * draw_direction(random);
    centre += body.mass * body.position;
    drift += body.mass * body.velocity;
  }

  // Shells are centred on the origin of the model, so they come before the shift.
  const double potential =
      count <= largest_exact_count ? potential_energy(bodies, 0) : shell_potential_energy(bodies);
  for (Body& body : bodies) {
    body.position = (potential / -0.5) * (body.position - centre);
    body.velocity = body.velocity - drift;
  }
  const double speed_scale = std::sqrt(0.25 / kinetic_energy(bodies));
  for (Body& body : bodies) {
    body.velocity = speed_scale * body.velocity;
  }
  return bodies;
}

}  // namespace benchd::nbody
