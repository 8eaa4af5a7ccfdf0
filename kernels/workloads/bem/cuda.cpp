#include <functional>

#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/bem/cuda_kernels.h"
#include "kernels/workloads/bem/variant.h"

namespace benchd::bem {
namespace {

class CudaComputation final : public Computation {
 public:
  CudaComputation(cuda::Device& device, const Setup& setup, const PackedMatrix& packed)
      : device_(device), output_(device.phases(), packed.output_bytes) {
    MatrixArguments a = packed.sizes;
    a.tests = upload(packed.tests);
    a.trials = upload(packed.trials);
    a.unknowns = upload(packed.unknowns);
    a.pairs = upload(packed.pairs);
    a.pair_index = upload(packed.pair_index);
    a.rule = upload(packed.rule);
    a.matrix = output_.get();
    add_to_output_ = [setup, a, k = packed.wavenumber] {
      launch_matrix(setup.op, setup.is_fp64, a, k);
    };
  }

  CudaComputation(cuda::Device& device, const Setup& setup, const PackedPotential& packed)
      : device_(device), output_(device.phases(), packed.output_bytes) {
    PotentialArguments a = packed.sizes;
    a.sources = upload(packed.sources);
    a.densities = upload(packed.densities);
    a.points = upload(packed.points);
    a.field = output_.get();
    add_to_output_ = [setup, a, k = packed.wavenumber] {
      launch_potential(setup.op, setup.is_fp64, a, k);
    };
  }

  void launch() override {
    output_.fill_with_zeros();
    add_to_output_();
  }

  void download(std::size_t offset, std::span<std::byte> bytes) override {
    output_.download(bytes, offset);
  }
  [[nodiscard]] harness::Region region() const override { return output_.region(); }

 private:
  template <typename T>
  const T* upload(const std::vector<T>& values) {
    inputs_.push_back(cuda::copy_of(device_.phases(), std::span(values)));
    return static_cast<const T*>(inputs_.back().get());
  }

  cuda::Device& device_;
  cuda::Memory output_;
  std::vector<cuda::Memory> inputs_;
  std::function<void()> add_to_output_;
};

class CudaEngine final : public Engine {
 public:
  CudaEngine(cuda::Device& device, const Setup& setup) : device_(device), setup_(setup) {}

  [[nodiscard]] Tiling tiling() const override { return {}; }
  std::unique_ptr<Computation> load(PackedMatrix packed) override {
    return std::make_unique<CudaComputation>(device_, setup_, packed);
  }
  std::unique_ptr<Computation> load(PackedPotential packed) override {
    return std::make_unique<CudaComputation>(device_, setup_, packed);
  }

 private:
  cuda::Device& device_;
  Setup setup_;
};

}  // namespace

Variants cuda_variants() { return tuned_variant<CudaEngine, cuda::Device>(); }

}  // namespace benchd::bem
