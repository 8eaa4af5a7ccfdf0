#include <algorithm>

#include "kernels/backends/sycl/device.h"
#include "kernels/workloads/nbody/packed.h"
#include "kernels/workloads/nbody/sycl_kernels.h"

namespace benchd::nbody {
namespace {

using namespace sycl_kernels;

// Enough groups to fill a GPU; more only add partial sums for `Advance` to read. On a CPU the order
// of the sums, and so the last bit, then does not depend on the number of cores.
std::size_t slices_for(const sycl::device& device, std::size_t tiles) {
  const std::size_t groups = 32 * sycl_backend::compute_units_of(device);
  return device.is_cpu() ? 1 : std::min(tiles, (groups + tiles - 1) / tiles);
}

template <typename Real>
class SyclIntegrator final : public Integrator {
 public:
  SyclIntegrator(sycl_backend::Device& device, const Setup& setup, bool tuned)
      : device_(device), setup_(setup), tuned_(tuned) {
    device.compile<Potentials<Real>, Advance<Real>>();
    if (tuned) {
      device.compile<TunedAccelerations<Real>>();
    } else {
      device.compile<ClassicAccelerations<Real>>();
    }
  }

  void load(const Bodies& bodies) override {
    const auto positions = pack_positions<Real>(bodies, padded_count_);
    device_.upload(position_, positions);
    device_.upload(coming_position_, positions);
    device_.upload(velocity_, pack_velocities<Real>(bodies));
    device_.upload(acceleration_, std::vector<Quad<Real>>(setup_.count));
    launch_step(0);
  }

  void step() override { launch_step(setup_.dt / 2); }

  State state() override {
    return unpack_state(device_.download(position_, setup_.count),
                        device_.download(velocity_, setup_.count),
                        device_.download(acceleration_, setup_.count));
  }

  std::vector<double> potentials() override {
    device_.launch(every_body(), Potentials<Real>{sources_at(position_), potential_.get()});
    const std::vector<Real> values = device_.download(potential_, setup_.count);
    return {values.begin(), values.end()};
  }

  [[nodiscard]] bool visits_pairs_once() const override { return false; }
  harness::Outputs outputs() override {
    return packed_outputs<Real>(setup_.count, acceleration_.get(), velocity_.get(), position_.get(),
                                coming_position_.get());
  }

 private:
  using Quads = sycl_backend::Buffer<Quad<Real>>;

  [[nodiscard]] sycl::nd_range<1> every_body() const { return {padded_count_, group_size}; }

  [[nodiscard]] Sources<Real> sources_at(const Quads& position) const {
    return {.position = position.get(),
            .padded_count = static_cast<unsigned>(padded_count_),
            .softening_squared = static_cast<Real>(setup_.softening * setup_.softening)};
  }

  void launch_accelerations() {
    const Sources<Real> sources = sources_at(coming_position_);
    if (tuned_) {
      device_.launch(sycl::nd_range<2>({slices_, padded_count_ / bodies_per_item}, {1, group_size}),
                     TunedAccelerations<Real>{sources, coming_acceleration_.get()});
      return;
    }
    device_.submit([&](sycl::handler& handler) {
      const sycl::local_accessor<Quad<Real>> tile(group_size, handler);
      handler.parallel_for(every_body(),
                           ClassicAccelerations<Real>{sources, coming_acceleration_.get(), tile});
    });
  }

  void launch_step(double kick) {
    launch_accelerations();
    device_.launch(every_body(), Advance<Real>{.position = position_.get(),
                                               .velocity = velocity_.get(),
                                               .acceleration = acceleration_.get(),
                                               .coming_position = coming_position_.get(),
                                               .coming_acceleration = coming_acceleration_.get(),
                                               .count = setup_.count,
                                               .padded_count = padded_count_,
                                               .slices = slices_,
                                               .kick = static_cast<Real>(kick),
                                               .dt = static_cast<Real>(setup_.dt)});
  }

  sycl_backend::Device& device_;
  Setup setup_;
  bool tuned_;
  std::size_t padded_count_ = (setup_.count + tile_size - 1) / tile_size * tile_size;
  std::size_t slices_ = tuned_ ? slices_for(device_.handle(), padded_count_ / tile_size) : 1;
  Quads position_ = device_.allocate<Quad<Real>>(padded_count_);
  Quads velocity_ = device_.allocate<Quad<Real>>(setup_.count);
  Quads acceleration_ = device_.allocate<Quad<Real>>(setup_.count);
  Quads coming_position_ = device_.allocate<Quad<Real>>(padded_count_);
  Quads coming_acceleration_ = device_.allocate<Quad<Real>>(slices_ * padded_count_);
  sycl_backend::Buffer<Real> potential_ = device_.allocate<Real>(padded_count_);
};

}  // namespace

Variants sycl_variants() {
  return {{{.name = "classic", .description = "A work-item a body, with tiles in local memory"},
           prepare<SyclIntegrator, sycl_backend::Device, false>},
          {{.name = "tuned", .description = "Several bodies a work-item, and no barriers"},
           prepare<SyclIntegrator, sycl_backend::Device, true>}};
}

}  // namespace benchd::nbody
