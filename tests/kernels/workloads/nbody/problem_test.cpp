#include <gmock/gmock.h>

#include <algorithm>

#include "kernels/workloads/nbody/plummer.h"
#include "kernels/workloads/nbody/reference.h"

namespace benchd::nbody {
namespace {

TEST(NbodyReference, TwoBodiesFollowNewtonsLaw) {
  const Bodies bodies{{.mass = 2}, {.mass = 50, .position = {3, 4, 0}, .velocity = {0, 0, 2}}};
  const Field field = field_at(bodies, 0, 0);
  EXPECT_DOUBLE_EQ(field.acceleration.x, 1.2);
  EXPECT_DOUBLE_EQ(field.acceleration.y, 1.6);
  EXPECT_DOUBLE_EQ(potential_energy(bodies, 0), -20);
  EXPECT_DOUBLE_EQ(potential_energy(bodies, 12), -100.0 / 13);
  EXPECT_DOUBLE_EQ(kinetic_energy(bodies), 100);
  EXPECT_DOUBLE_EQ(centre_of_mass(bodies).x, 150.0 / 52);
}

TEST(NbodyReference, ACircularOrbitClosesAfterOnePeriod) {
  Bodies bodies{{.mass = 1}, {.mass = 0, .position = {1, 0, 0}, .velocity = {0, 1, 0}}};
  constexpr int steps = 2000;
  const double dt = 2 * std::acos(-1.0) / steps;
  for (int step = 0; step < steps; ++step) {
    const Vec3 before = field_at(bodies, 1, 0).acceleration;
    bodies[1].position = next_position(bodies[1], before, dt);
    bodies[1].velocity = next_velocity(bodies[1], before, field_at(bodies, 1, 0).acceleration, dt);
  }
  EXPECT_LT(norm(bodies[1].position - Vec3{1, 0, 0}), 3 * dt * dt);
}

TEST(PlummerSphere, IsInVirialEquilibriumAtAnySize) {
  for (const std::size_t count : {2, 63, 2049}) {
    const Bodies bodies = make_plummer_sphere(count, 1);
    EXPECT_NEAR(kinetic_energy(bodies), 0.25, 1e-12) << count;
    EXPECT_NEAR(potential_energy(bodies, 0), -0.5, count <= 2048 ? 1e-12 : 1e-3) << count;
    EXPECT_LT(norm(centre_of_mass(bodies)), 1e-12) << count;
  }
}

TEST(PlummerSphere, HasPlummersHalfMassRadius) {
  const Bodies bodies = make_plummer_sphere(20000, 7);
  const auto inside =
      std::ranges::count_if(bodies, [](const Body& body) { return norm(body.position) < 0.7686; });
  EXPECT_NEAR(static_cast<double>(inside) / 20000, 0.5, 0.01);
}

// Results with equal keys are compared across machines and releases, so these bits may change only
// with the problem version.
TEST(PlummerSphere, IsTheSameToTheBitEverywhere) {
  const Body last = make_plummer_sphere(16384, 1).back();
  EXPECT_EQ(last.position.x, 0x1.c13471297cf41p-2);
  EXPECT_EQ(last.velocity.z, 0x1.d61e9f73d15ccp-2);
  EXPECT_NE(make_plummer_sphere(16, 2), make_plummer_sphere(16, 1));
}

}  // namespace
}  // namespace benchd::nbody
