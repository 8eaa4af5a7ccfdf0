#include <algorithm>

#include "kernels/backends/opencl/device.h"
#include "kernels/workloads/nbody/packed.h"

namespace benchd::nbody {
namespace {

constexpr std::string_view opencl_source =
#include "embedded/kernels/workloads/nbody/opencl.cl.inc"
    ;
constexpr std::string_view pairs_source =
#include "embedded/kernels/workloads/nbody/opencl_pairs.cl.inc"
    ;

// How the bodies are dealt out; opencl.cl explains the names.
struct Shape {
  std::size_t group;
  std::size_t lanes;
  std::size_t padded_count;
  // Of the kernel for accelerations.
  std::size_t items;
};

std::size_t groups_for(std::size_t count, std::size_t size) { return (count + size - 1) / size; }

Shape padded(std::size_t count, std::size_t group, std::size_t lanes) {
  return {.group = group,
          .lanes = lanes,
          .padded_count = groups_for(count, group * lanes) * group * lanes};
}

std::size_t chunks_of(const Shape& shape) {
  const std::size_t tiles = shape.padded_count / (shape.group * shape.lanes);
  return shape.lanes * (tiles * (tiles + 1) / 2);
}

Shape shape_for_pairs(const Setup& setup, std::size_t group, std::size_t compute_units) {
  // As many groups of 64 as fill an NVIDIA multiprocessor, at 128 registers a work-item.
  const std::size_t wave = 8 * compute_units;
  // Few bodies need small tiles to keep every group busy.
  Shape shape = padded(setup.count, group, setup.is_fp64 ? 4 : 8);
  while (shape.lanes > 2 && chunks_of(shape) < 2 * wave) {
    shape = padded(setup.count, group, shape.lanes / 2);
  }
  // More waves finish more evenly, once a group has enough chunks to repay loading its tile.
  constexpr std::size_t least_chunks = 8;
  constexpr std::size_t most_waves = 16;
  const std::size_t chunks = chunks_of(shape);
  const auto waves = std::clamp<std::size_t>(chunks / (wave * least_chunks), 1, most_waves);
  shape.items = group * std::min(chunks, waves * wave);
  return shape;
}

Shape choose_shape(const opencl::Device& device, const Setup& setup, bool tuned) {
  // NBabel's own kernel has groups of 64 too.
  const std::size_t group = std::min<std::size_t>(64, device.max_work_group_size());
  if (tuned && !device.is_cpu()) {
    return shape_for_pairs(setup, group, device.compute_units());
  }
  const std::size_t cpu_lanes = setup.is_fp64 ? 8 : 16;
  Shape shape = padded(setup.count, tuned ? 1 : group, device.is_cpu() ? cpu_lanes : 2);
  shape.items = shape.padded_count / (tuned ? shape.lanes : 1);
  return shape;
}

template <typename Real>
class OpenclIntegrator final : public Integrator {
 public:
  OpenclIntegrator(opencl::Device& device, const Setup& setup, bool tuned)
      : device_(device),
        count_(setup.count),
        pairs_once_(tuned && !device.is_cpu()),
        shape_(choose_shape(device, setup, tuned)) {
    const cl::Program program =
        device.build(std::string(opencl_source).append(pairs_once_ ? pairs_source : ""),
                     {{"REAL", setup.is_fp64 ? "double" : "float"},
                      {"IS_FP64", setup.is_fp64 ? "1" : "0"},
                      {"IS_CPU", device.is_cpu() ? "1" : "0"},
                      {"GROUP", std::to_string(shape_.group)},
                      {"LANES", std::to_string(shape_.lanes)}},
                     "-w -cl-mad-enable -cl-denorms-are-zero");
    const auto padded_count = static_cast<cl_uint>(shape_.padded_count);
    const auto softening_squared = static_cast<Real>(setup.softening * setup.softening);
    const std::size_t vector_items = shape_.padded_count / shape_.lanes;

    accelerate_ = opencl::bind(program, tuned ? "tuned_accelerations" : "classic_accelerations",
                               shape_.items, shape_.group, coming_position_, padded_count,
                               softening_squared, coming_acceleration_);
    potentials_ = opencl::bind(program, "potentials", vector_items, shape_.group, position_,
                               padded_count, softening_squared, potential_);
    const auto bind_advance = [&](double kick) {
      constexpr std::size_t group = 64;
      return opencl::bind(program, "advance", groups_for(count_, group) * group, group, position_,
                          velocity_, acceleration_, coming_position_, coming_acceleration_,
                          static_cast<cl_uint>(count_), static_cast<Real>(kick),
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
    device_.upload(coming_acceleration_, std::vector<Quad<Real>>(shape_.padded_count));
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

  [[nodiscard]] bool visits_pairs_once() const override { return pairs_once_; }
  [[nodiscard]] bool sums_in_any_order() const override { return pairs_once_; }
  harness::Outputs outputs() override {
    return packed_outputs<Real>(count_, acceleration_(), velocity_(), position_(),
                                coming_position_());
  }

 private:
  cl::Buffer allocate_quads() { return device_.allocate(shape_.padded_count * sizeof(Quad<Real>)); }

  opencl::Device& device_;
  std::size_t count_;
  bool pairs_once_;
  Shape shape_;
  cl::Buffer position_ = allocate_quads();
  cl::Buffer velocity_ = allocate_quads();
  cl::Buffer acceleration_ = allocate_quads();
  cl::Buffer coming_position_ = allocate_quads();
  cl::Buffer coming_acceleration_ = allocate_quads();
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
          {{.name = "tuned",
            .description = "Several bodies a work-item; on a GPU, each pair once",
            .revision = 2},
           prepare<OpenclIntegrator, opencl::Device, true>}};
}

}  // namespace benchd::nbody
