#include "kernels/backends/cuda/device.h"
#include "kernels/harness/base/numbers.h"
#include "kernels/workloads/nbody/cuda_kernels.h"
#include "kernels/workloads/nbody/packed.h"

namespace benchd::nbody {
namespace {

template <typename Real>
class CudaIntegrator final : public Integrator {
 public:
  CudaIntegrator(cuda::Device& device, const Setup& setup, bool tuned)
      : device_(device), setup_(setup), tuned_(tuned) {
    if (tuned) {
      whole_steps_ = Kernels::whole_steps(
          on_device(), sources_at(coming_position_).softening_squared, device.properties());
    }
  }

  void load(const Bodies& bodies) override {
    const auto positions = pack_positions<Real>(bodies, padded_count_);
    position_.upload(positions);
    coming_position_.upload(positions);
    velocity_.upload(pack_velocities<Real>(bodies));
    acceleration_.fill_with_zeros();
    coming_acceleration_.fill_with_zeros();
    launch_steps(0, 1);
  }

  void step() override { take_steps(1); }
  void take_steps(std::uint64_t count) override { launch_steps(setup_.dt / 2, count); }

  State state() override {
    return unpack_state(position_.download(setup_.count), velocity_.download(setup_.count),
                        acceleration_.download(setup_.count));
  }

  std::vector<double> potentials() override {
    Kernels::potentials(sources_at(position_), potential_.data());
    return potential_.download(setup_.count);
  }

  [[nodiscard]] bool visits_pairs_once() const override {
    return tuned_ && whole_steps_.visits_pairs_once;
  }
  [[nodiscard]] bool sums_in_any_order() const override { return visits_pairs_once(); }
  harness::Outputs outputs() override {
    return packed_outputs<Real>(setup_.count, acceleration_.data(), velocity_.data(),
                                position_.data(), coming_position_.data());
  }

 private:
  using Kernels = CudaKernels<Real>;
  using Quads = cuda::Buffer<Quad<Real>>;

  [[nodiscard]] CudaSources<Real> sources_at(const Quads& position) const {
    return {.position = position.data(),
            .padded_count = static_cast<unsigned>(padded_count_),
            .softening_squared = static_cast<Real>(setup_.softening * setup_.softening)};
  }

  [[nodiscard]] CudaState<Real> on_device() const {
    return {.position = position_.data(),
            .velocity = velocity_.data(),
            .acceleration = acceleration_.data(),
            .coming_position = coming_position_.data(),
            .coming_acceleration = coming_acceleration_.data(),
            .count = static_cast<unsigned>(setup_.count),
            .padded_count = static_cast<unsigned>(padded_count_)};
  }

  void launch_steps(double kick, std::uint64_t count) {
    if (whole_steps_.launch) {
      // A GPU that drives a display ends a launch that takes seconds.
      constexpr std::uint64_t most_pulls = std::uint64_t{1} << 34;
      const std::uint64_t most =
          std::clamp<std::uint64_t>(most_pulls / setup_.count / setup_.count, 1, 10'000);
      for (std::uint64_t done = 0; done < count; done += most) {
        whole_steps_.launch(static_cast<Real>(kick), static_cast<Real>(setup_.dt),
                            static_cast<unsigned>(std::min(most, count - done)));
      }
      return;
    }
    for (std::uint64_t done = 0; done < count; ++done) {
      if (tuned_) {
        Kernels::tuned_accelerations(sources_at(coming_position_), on_device().count,
                                     coming_acceleration_.data(), device_.properties());
      } else {
        Kernels::classic_accelerations(sources_at(coming_position_), coming_acceleration_.data());
      }
      Kernels::advance(on_device(), static_cast<Real>(kick), static_cast<Real>(setup_.dt));
    }
  }

  cuda::Device& device_;
  Setup setup_;
  bool tuned_;
  std::size_t padded_count_ = round_up(setup_.count, cuda_padding);
  Quads position_ = device_.allocate<Quad<Real>>(padded_count_);
  Quads velocity_ = device_.allocate<Quad<Real>>(setup_.count);
  Quads acceleration_ = device_.allocate<Quad<Real>>(setup_.count);
  Quads coming_position_ = device_.allocate<Quad<Real>>(padded_count_);
  cuda::Buffer<Real> coming_acceleration_ = device_.allocate<Real>(3 * padded_count_);
  cuda::Buffer<double> potential_ = device_.allocate<double>(padded_count_);
  CudaSteps<Real> whole_steps_;
};

}  // namespace

Variants cuda_variants() {
  return {{{.name = "classic", .description = "A thread a body, with tiles in shared memory"},
           prepare<CudaIntegrator, cuda::Device, false>},
          {{.name = "tuned",
            .description = "Each pair once, with sums passed round the warp",
            .revision = 3},
           prepare<CudaIntegrator, cuda::Device, true>}};
}

}  // namespace benchd::nbody
