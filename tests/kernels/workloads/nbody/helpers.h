#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "kernels/harness/base/random.h"
#include "kernels/workloads/nbody/body_file.h"
#include "kernels/workloads/nbody/plummer.h"
#include "kernels/workloads/nbody/reference.h"
#include "kernels/workloads/nbody/variant.h"

namespace benchd::nbody {

// A whole run out of the reference's formulas.
class ReferenceIntegrator : public Integrator {
 public:
  explicit ReferenceIntegrator(const Setup& setup) : setup_(setup) {}

  void load(const Bodies& bodies) override {
    state_.bodies = bodies;
    state_.accelerations = accelerations();
  }

  void step() override {
    const std::vector<Vec3> before = state_.accelerations;
    for (std::size_t i = 0; i < setup_.count; ++i) {
      state_.bodies[i].position = next_position(state_.bodies[i], before[i], setup_.dt);
    }
    state_.accelerations = accelerations();
    for (std::size_t i = 0; i < setup_.count; ++i) {
      state_.bodies[i].velocity =
          next_velocity(state_.bodies[i], before[i], state_.accelerations[i], setup_.dt);
    }
  }

  State state() override { return state_; }

  std::vector<double> potentials() override {
    std::vector<double> values(setup_.count);
    for (std::size_t i = 0; i < setup_.count; ++i) {
      values[i] = field_at(state_.bodies, i, setup_.softening).potential;
    }
    return values;
  }

  [[nodiscard]] bool visits_pairs_once() const override { return false; }
  harness::Outputs outputs() override { return {}; }

 protected:
  [[nodiscard]] virtual Vec3 acceleration_of(const Bodies& bodies, std::size_t i) const {
    return field_at(bodies, i, setup_.softening).acceleration;
  }

 private:
  [[nodiscard]] std::vector<Vec3> accelerations() const {
    std::vector<Vec3> values(setup_.count);
    for (std::size_t i = 0; i < setup_.count; ++i) {
      values[i] = acceleration_of(state_.bodies, i);
    }
    return values;
  }

  Setup setup_;
  State state_;
};

// Masses spread over three decades, and one body with none.
inline std::string unequal_bodies(std::size_t count) {
  Bodies bodies = make_plummer_sphere(count, count);
  harness::Random random(count);
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    bodies[i].mass *= i == 2 ? 0 : std::pow(10, 3 * random.unit() - 2);
    text += format_body(std::to_string(i), bodies[i]);
  }
  return text;
}

}  // namespace benchd::nbody
