#include <algorithm>

#include "kernels/backends/cpu/device.h"
#include "kernels/harness/base/numbers.h"
#include "kernels/workloads/nbody/cpu_kernels.h"
#include "kernels/workloads/nbody/variant.h"

namespace benchd::nbody {
namespace {

// Three padded arrays, one for each component.
template <typename Real>
class VectorArray {
 public:
  explicit VectorArray(std::size_t padded_count)
      : stride_(array_stride(padded_count)), values_(3 * stride_) {}

  [[nodiscard]] Components<Real> components() const {
    return {values_.data(), values_.data() + stride_, values_.data() + 2 * stride_};
  }
  [[nodiscard]] Real* component(std::size_t axis) const { return values_.data() + axis * stride_; }
  [[nodiscard]] Vec3 get(std::size_t i) const {
    return {component(0)[i], component(1)[i], component(2)[i]};
  }
  void set(std::size_t i, const Vec3& value) const {
    component(0)[i] = static_cast<Real>(value.x);
    component(1)[i] = static_cast<Real>(value.y);
    component(2)[i] = static_cast<Real>(value.z);
  }
  void fill_with_zeros() const { std::ranges::fill(values_.span(), Real{0}); }

 private:
  std::size_t stride_;
  cpu::Buffer<Real> values_;
};

template <typename Real>
class CpuIntegrator final : public Integrator {
 public:
  CpuIntegrator(const cpu::Device& device, const Setup& setup, bool tuned)
      : setup_(setup),
        tuned_(tuned),
        scratch_(tuned ? 3 * array_stride(padded_count_) * band_count(device.threads()) : 0) {}

  void load(const Bodies& bodies) override {
    std::ranges::fill(mass_.span(), Real{0});
    for (const auto* array : {&position_, &coming_position_, &acceleration_}) {
      array->fill_with_zeros();
    }
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      mass_[i] = static_cast<Real>(bodies[i].mass);
      coming_position_.set(i, bodies[i].position);
      velocity_.set(i, bodies[i].velocity);
    }
    compute_accelerations();
    advance(0);
  }

  void step() override {
    compute_accelerations();
    advance(static_cast<Real>(setup_.dt / 2));
  }

  State state() override {
    State state;
    for (std::size_t i = 0; i < setup_.count; ++i) {
      state.bodies.push_back({mass_[i], position_.get(i), velocity_.get(i)});
      state.accelerations.push_back(acceleration_.get(i));
    }
    return state;
  }

  std::vector<double> potentials() override {
    std::vector<double> values(setup_.count);
    cpu_potentials(sources_at(position_), values.data());
    return values;
  }

  [[nodiscard]] bool visits_pairs_once() const override { return tuned_; }

  harness::Outputs outputs() override {
    harness::Outputs all;
    const auto add = [&](const std::string& name, const VectorArray<Real>& array, bool is_carried) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        all.buffers.push_back({.name = name + '_' + "xyz"[axis],
                               .region = {array.component(axis), setup_.count * sizeof(Real)},
                               .format = harness::real_format(setup_.is_fp64),
                               .is_carried = is_carried});
      }
    };
    add("acceleration", acceleration_, true);
    add("velocity", velocity_, true);
    add("position", position_, false);
    add("coming_position", coming_position_, true);
    return all;
  }

 private:
  [[nodiscard]] CpuSources<Real> sources_at(const VectorArray<Real>& position) const {
    return {.position = position.components(),
            .mass = mass_.data(),
            .count = setup_.count,
            .padded_count = padded_count_,
            .softening_squared = static_cast<Real>(setup_.softening * setup_.softening)};
  }

  void compute_accelerations() {
    const CpuSources<Real> sources = sources_at(coming_position_);
    if (tuned_) {
      tuned_accelerations(sources, scratch_.data(), coming_acceleration_.components());
    } else {
      classic_accelerations(sources, coming_acceleration_.components());
    }
  }

  void advance(Real kick) {
    const auto dt = static_cast<Real>(setup_.dt);
#pragma omp parallel
    for (std::size_t axis = 0; axis < 3; ++axis) {
      Real* x = position_.component(axis);
      Real* v = velocity_.component(axis);
      Real* a = acceleration_.component(axis);
      Real* coming_x = coming_position_.component(axis);
      const Real* coming_a = coming_acceleration_.component(axis);
#pragma omp for simd schedule(static) nowait
      for (std::size_t i = 0; i < setup_.count; ++i) {
        x[i] = coming_x[i];
        v[i] += kick * (a[i] + coming_a[i]);
        a[i] = coming_a[i];
        coming_x[i] = x[i] + dt * (v[i] + dt / 2 * a[i]);
      }
    }
  }

  Setup setup_;
  bool tuned_;
  std::size_t padded_count_ = round_up(setup_.count, cpu_padding);
  cpu::Buffer<Real> mass_{padded_count_};
  VectorArray<Real> position_{padded_count_};
  VectorArray<Real> velocity_{padded_count_};
  VectorArray<Real> acceleration_{padded_count_};
  VectorArray<Real> coming_position_{padded_count_};
  VectorArray<Real> coming_acceleration_{padded_count_};
  cpu::Buffer<Real> scratch_;
};

}  // namespace

Variants cpu_variants() {
  return {{{.name = "classic", .description = "A plain OpenMP loop, vectorised by the compiler"},
           prepare<CpuIntegrator, cpu::Device, false>},
          {{.name = "tuned", .description = "Each pair once, in explicit vectors"},
           prepare<CpuIntegrator, cpu::Device, true>}};
}

}  // namespace benchd::nbody
