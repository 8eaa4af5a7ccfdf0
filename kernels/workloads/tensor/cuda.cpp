#include "benchd/v1/worker.pb.h"
#include "kernels/backends/cuda/device.h"
#include "kernels/backends/cuda/matrix_units.h"
#include "kernels/workloads/tensor/cuda_kernels.h"
#include "kernels/workloads/tensor/variant.h"

namespace benchd::tensor {
namespace {

class CudaEngine final : public Engine {
 public:
  using Launcher = void (*)(const Shape&, const CudaBuffers&);

  CudaEngine(cuda::Device& device, const Shape& shape, Launcher launcher)
      : shape_(shape),
        launcher_(launcher),
        a_(device.allocate<std::byte>(shape.rows * shape.row_bytes())),
        b_(device.allocate<std::byte>(shape.columns * shape.row_bytes())),
        sums_(device.allocate<std::uint32_t>(shape.sum_words())),
        checksums_(device.allocate<std::uint32_t>(shape.teams * shape.team_size)),
        clock_(device.allocate<CudaClock>(1)) {
    clock_.fill_with_zeros();
  }

  [[nodiscard]] const Shape& shape() const override { return shape_; }
  void load(std::span<const std::byte> a, std::span<const std::byte> b) override {
    a_.upload(a);
    b_.upload(b);
  }
  void launch() override {
    launcher_(shape_, {a_.data(), b_.data(), sums_.data(), checksums_.data(), clock_.data()});
  }
  Written read() override {
    return {sums_.download(sums_.size()), checksums_.download(checksums_.size())};
  }
  harness::Region sums() override { return sums_.region(); }
  harness::Region checksums() override { return checksums_.region(); }
  std::optional<double> clock_hz() override {
    const CudaClock counted = clock_.download(1).front();
    return 1e9 * static_cast<double>(counted.cycles) / static_cast<double>(counted.nanoseconds);
  }

 private:
  Shape shape_;
  Launcher launcher_;
  cuda::Buffer<std::byte> a_;
  cuda::Buffer<std::byte> b_;
  cuda::Buffer<std::uint32_t> sums_;
  cuda::Buffer<std::uint32_t> checksums_;
  cuda::Buffer<CudaClock> clock_;
};

void require_mma_code(int generation, MatrixFormat format) {
  if (cuda::first_mma_generation(format) == cuda::no_generation) {
    fail(ErrorKind::unsupported, "{} by mma.sync needs a build with CUDA 12.4 or later",
         info_of(format).name);
  }
  if (generation < cuda::first_mma_generation(format)) {
    fail(ErrorKind::unsupported,
         "benchd's kernel for {} on matrix units needs a GPU and a build for sm_{} or later",
         info_of(format).name, cuda::first_mma_generation(format));
  }
}

bool suits_wgmma(const v1::WorkerDevice& device, MatrixFormat format) {
  return cuda::generation_of(device.spec().architecture()) == cuda::wgmma_generation &&
         format != MatrixFormat::fp64;
}

void require_unit(const v1::WorkerDevice& device, MatrixFormat format) {
  const int generation = cuda::generation_of(device.spec().architecture());
  if (!cuda::has_matrix_unit(generation, device.model(), MatrixFormat::fp16)) {
    fail(ErrorKind::unsupported, "{} has no matrix units", device.model());
  }
  if (!cuda::has_matrix_unit(generation, device.model(), format)) {
    fail(ErrorKind::unsupported, "{} has no matrix units for {}", device.model(),
         info_of(format).name);
  }
}

void require_mma(const v1::WorkerDevice& device, MatrixFormat format) {
  require_unit(device, format);
  require_mma_code(built_generation(cuda::generation_of(device.spec().architecture())), format);
}

void require_volta(const v1::WorkerDevice& device, MatrixFormat format) {
  require_unit(device, format);
  if (format != MatrixFormat::fp16) {
    fail(ErrorKind::unsupported, "the V100's instruction has only fp16");
  }
}

bool is_volta(const v1::WorkerDevice& device) {
  return cuda::generation_of(device.spec().architecture()) == 70;
}

void require_best_on_gpu(const v1::WorkerDevice& device, MatrixFormat format) {
  if (is_volta(device)) {
    require_volta(device, format);
  } else if (!suits_wgmma(device, format)) {
    require_mma(device, format);
  }
}

std::unique_ptr<Engine> prepare_mma(harness::Device& opened, MatrixFormat format) {
  auto& device = dynamic_cast<cuda::Device&>(opened);
  require_mma_code(loaded_generation(), format);
  return std::make_unique<CudaEngine>(
      device, mma_shape(format, device.properties().multiProcessorCount), launch_mma);
}

std::unique_ptr<Engine> prepare_volta(harness::Device& opened, MatrixFormat /*format*/) {
  auto& device = dynamic_cast<cuda::Device&>(opened);
  return std::make_unique<CudaEngine>(device, volta_shape(device.properties().multiProcessorCount),
                                      launch_volta);
}

std::unique_ptr<Engine> prepare_best_on_gpu(harness::Device& opened, MatrixFormat format) {
  auto& device = dynamic_cast<cuda::Device&>(opened);
  if (is_volta(device.description())) {
    return prepare_volta(device, format);
  }
  if (!suits_wgmma(device.description(), format) || !can_run_wgmma()) {
    return prepare_mma(device, format);
  }
  return std::make_unique<CudaEngine>(
      device, wgmma_shape(format, device.properties().multiProcessorCount), launch_wgmma);
}

}  // namespace

Variants cuda_variants() {
  return {{{.name = "tuned", .description = "wgmma on Hopper; mma.sync elsewhere, and in fp64"},
           prepare_best_on_gpu,
           {.require = require_best_on_gpu, .is_best = true}},
          {{.name = "mma", .description = "mma.sync, from registers, from sm_75 on"},
           prepare_mma,
           {.require = require_mma}},
          {{.name = "mma-volta", .description = "The V100's mma.sync, which later GPUs run slowly"},
           prepare_volta,
           {.require = require_volta}}};
}

}  // namespace benchd::tensor
