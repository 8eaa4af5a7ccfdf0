#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/variant.h"
#include "kernels/workloads/nbody/bodies.h"

namespace benchd::nbody {

struct Setup {
  std::size_t count;
  double dt;
  double softening;
  bool is_fp64;
};

// What the device holds between steps, widened to fp64.
struct State {
  Bodies bodies;
  std::vector<Vec3> accelerations;
};

// Velocity Verlet on one device: what a variant provides.
//
// Every back end makes a step of two passes. The force pass works on the positions of the coming
// step. The advance pass then completes that step's velocities and, while it has each body in
// hand, moves it on to the positions of the step after.
class Integrator {
 public:
  Integrator() = default;
  Integrator(const Integrator&) = delete;
  Integrator& operator=(const Integrator&) = delete;
  virtual ~Integrator() = default;

  // Also computes their accelerations.
  virtual void load(const Bodies& bodies) = 0;
  // Launches one step. This is what is timed.
  virtual void step() = 0;
  // The same as so many calls of step().
  virtual void take_steps(std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i) {
      step();
    }
  }
  virtual State state() = 0;
  // At each body, of all the others.
  virtual std::vector<double> potentials() = 0;
  // Whether it applies each pair's pull to both bodies, and so does half the distances.
  [[nodiscard]] virtual bool visits_pairs_once() const = 0;
  // All that a step leaves for the next.
  virtual harness::Outputs outputs() = 0;
  // Whether the last bits of a step may differ from one launch to the next. Its outputs are then
  // those of packed_outputs().
  [[nodiscard]] virtual bool sums_in_any_order() const { return false; }
};

using Prepare = std::unique_ptr<Integrator>(harness::Device&, const Setup&);
using Variants = std::vector<harness::Variant<Prepare>>;

// The `prepare` of a variant whose integrator is a template on the precision.
template <template <typename> typename Implementation, typename BackendDevice, auto... options>
std::unique_ptr<Integrator> prepare(harness::Device& device, const Setup& setup) {
  auto& opened = dynamic_cast<BackendDevice&>(device);
  if (setup.is_fp64) {
    return std::make_unique<Implementation<double>>(opened, setup, options...);
  }
  return std::make_unique<Implementation<float>>(opened, setup, options...);
}

// Each is defined in its back end's file, and linked into that worker alone.
Variants cpu_variants();
Variants opencl_variants();
Variants cuda_variants();  // and into HIP's
Variants sycl_variants();

}  // namespace benchd::nbody
