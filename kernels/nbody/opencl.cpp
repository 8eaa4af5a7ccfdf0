#include <algorithm>
#include <cstdlib>

#include "kernels/backends/opencl/device.h"
#include "kernels/nbody/packed.h"

namespace benchd::nbody {
namespace {

constexpr std::string_view opencl_source =
#include "embedded/kernels/nbody/opencl.cl.inc"
    ;

std::size_t knob(const char* name, std::size_t value) {
  const char* t = std::getenv(name);
  return t ? std::atoi(t) : value;
}

// How the bodies are dealt out; opencl.cl explains the names.
struct Shape {
  std::size_t group;
  std::size_t lanes;
  std::size_t tile;
  std::size_t padded_count;
  std::size_t slices;
};

Shape choose_shape(const opencl::Device& device, const Setup& setup, bool tuned) {
  Shape shape{.group = knob("K_GROUP", 64),
              .lanes = knob("K_LANES", 4),
              .tile = knob("K_TILE", 32),
              .slices = 1};
  if (device.is_cpu()) {
    shape.group = tuned ? 1 : 64;
    shape.lanes = setup.is_fp64 ? 8 : 16;
    shape.tile = shape.lanes;
  }
  const std::size_t bodies_per_group = shape.group * shape.lanes;
  const std::size_t groups = (setup.count + bodies_per_group - 1) / bodies_per_group;
  shape.padded_count = groups * bodies_per_group;
  if (tuned && !device.is_cpu()) {
    const std::size_t wanted_groups = knob("K_FILL", 16) * device.compute_units();
    shape.slices =
        std::clamp<std::size_t>(wanted_groups / groups, 1, shape.padded_count / shape.tile);
  }
  return shape;
}

template <typename Real>
class OpenclIntegrator final : public Integrator {
 public:
  OpenclIntegrator(opencl::Device& device, const Setup& setup, bool tuned)
      : device_(device), count_(setup.count), shape_(choose_shape(device, setup, tuned)) {
    const cl::Program program = device.build(opencl_source,
                                             {{"REAL", setup.is_fp64 ? "double" : "float"},
                                              {"IS_FP64", setup.is_fp64 ? "1" : "0"},
                                              {"IS_CPU", device.is_cpu() ? "1" : "0"},
                                              {"GROUP", std::to_string(shape_.group)},
                                              {"LANES", std::to_string(shape_.lanes)},
                                              {"TILE", std::to_string(shape_.tile)}},
                                             "-w -cl-mad-enable -cl-denorms-are-zero");
    const auto padded_count = static_cast<cl_uint>(shape_.padded_count);
    const auto softening_squared = static_cast<Real>(setup.softening * setup.softening);
    const std::size_t vector_items = shape_.padded_count / shape_.lanes;

    accelerate_ =
        opencl::bind(program, tuned ? "tuned_accelerations" : "classic_accelerations",
                     {tuned ? vector_items : shape_.padded_count, shape_.slices}, {shape_.group, 1},
                     coming_position_, padded_count, softening_squared, coming_acceleration_);
    potentials_ = opencl::bind(program, "potentials", vector_items, shape_.group, position_,
                               padded_count, softening_squared, potential_);
    const auto bind_advance = [&](double kick) {
      constexpr std::size_t group = 64;
      return opencl::bind(program, "advance", (count_ + group - 1) / group * group, group,
                          position_, velocity_, acceleration_, coming_position_,
                          coming_acceleration_, static_cast<cl_uint>(count_), padded_count,
                          static_cast<cl_uint>(shape_.slices), static_cast<Real>(kick),
                          static_cast<Real>(setup.dt));
    };
    start_ = bind_advance(0);
    advance_ = bind_advance(setup.dt / 2);
  }

  void load(const Bodies& bodies) override {
    const auto positions = pack_positions<Real>(bodies, shape_.padded_count);
    device_.upload(position_, positions);
    device_.upload(coming_position_, positions);
    device_.upload(velocity_, pack_velocities<Real>(bodies));
    device_.upload(acceleration_, std::vector<Quad<Real>>(count_));
    device_.launch(accelerate_);
    device_.launch(start_);
  }

  void step() override {
    device_.launch(accelerate_);
    device_.launch(advance_);
  }

  State state() override {
    return unpack_state(device_.download<Quad<Real>>(position_, count_),
                        device_.download<Quad<Real>>(velocity_, count_),
                        device_.download<Quad<Real>>(acceleration_, count_));
  }

  std::vector<double> potentials() override {
    device_.launch(potentials_);
    const auto values = device_.download<Real>(potential_, count_);
    return {values.begin(), values.end()};
  }

  [[nodiscard]] bool visits_pairs_once() const override { return false; }

 private:
  cl::Buffer allocate_quads(std::size_t copies = 1) {
    return device_.allocate(copies * shape_.padded_count * sizeof(Quad<Real>));
  }

  opencl::Device& device_;
  std::size_t count_;
  Shape shape_;
  cl::Buffer position_ = allocate_quads();
  cl::Buffer velocity_ = allocate_quads();
  cl::Buffer acceleration_ = allocate_quads();
  cl::Buffer coming_position_ = allocate_quads();
  cl::Buffer coming_acceleration_ = allocate_quads(shape_.slices);
  cl::Buffer potential_ = device_.allocate(shape_.padded_count * sizeof(Real));
  opencl::Kernel accelerate_;
  opencl::Kernel start_;
  opencl::Kernel advance_;
  opencl::Kernel potentials_;
};

}  // namespace

Variants opencl_variants() {
  return {{{.name = "classic", .description = "A work-item a body, with tiles in local memory"},
           prepare<OpenclIntegrator, opencl::Device, false>},
          {{.name = "tuned", .description = "Several bodies a work-item, in vectors"},
           prepare<OpenclIntegrator, opencl::Device, true>}};
}

}  // namespace benchd::nbody
