#include <algorithm>

#include "kernels/backends/opencl/device.h"
#include "kernels/nbody/packed.h"

namespace benchd::nbody {
namespace {

constexpr std::string_view opencl_source =
#include "embedded/kernels/nbody/opencl.cl.inc"
    ;

// How the bodies are dealt out; opencl.cl explains the names.
struct Shape {
  std::size_t group;
  std::size_t lanes;
  std::size_t tile;
  std::size_t padded_count;
  std::size_t slices;
};

std::size_t groups_for(std::size_t count, std::size_t size) { return (count + size - 1) / size; }

Shape choose_shape(const opencl::Device& device, const Setup& setup, bool tuned) {
  // NBabel's own kernel has groups of 64 too.
  const std::size_t group = std::min<std::size_t>(64, device.max_work_group_size());
  Shape shape{.group = group, .lanes = 2, .tile = group, .slices = 1};
  if (device.is_cpu()) {
    shape.group = tuned ? 1 : group;
    shape.tile = shape.lanes = setup.is_fp64 ? 8 : 16;
  }
  const std::size_t groups = groups_for(setup.count, shape.group * shape.lanes);
  shape.padded_count = groups * shape.group * shape.lanes;
  if (tuned && !device.is_cpu()) {
    // Enough groups to fill every compute unit; more only add partial sums for `advance` to read.
    const std::size_t wanted_groups = 64 * device.compute_units();
    const std::size_t tiles = shape.padded_count / shape.tile;
    shape.slices = groups_for(tiles, groups_for(tiles * groups, wanted_groups));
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
      return opencl::bind(program, "advance", groups_for(count_, group) * group, group, position_,
                          velocity_, acceleration_, coming_position_, coming_acceleration_,
                          static_cast<cl_uint>(count_), padded_count,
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
