#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "kernels/backends/cuda/device.h"
#include "kernels/backends/cuda/matrix_units.h"
#include "kernels/workloads/burn/cuda_kernels.h"
#include "kernels/workloads/burn/variant.h"

namespace benchd::burn {
namespace {

// The generation that its code was compiled for; 0 if this GPU has none of it.
int code_generation(const void* kernel) {
  cudaFuncAttributes attributes{};
  if (kernel == nullptr || cudaFuncGetAttributes(&attributes, kernel) != cudaSuccess) {
    cudaGetLastError();
    return 0;
  }
  return attributes.ptxVersion;
}

class CudaBurner final : public Burner {
 public:
  CudaBurner(cuda::Device& device, const v1::WorkerDevice& /*description*/)
      : cores_(device.properties().multiProcessorCount),
        operands_(device.allocate<std::byte>(most_trials * operand_bytes)),
        marks_(device.allocate<Mark>(most_launches * most_blocks_per_core * cores_)),
        echoed_(device.allocate<std::byte>(echo_bytes)) {
    const int generation = 10 * device.properties().major + device.properties().minor;
    for (const Unit unit :
         {Unit::int32, Unit::special, Unit::fp64, Unit::bf16, Unit::fp16, Unit::fp32}) {
      if (unit != Unit::bf16 || code_generation(portable_kernel(unit)) >= 80) {
        add_unit(unit, portable_kernel(unit));
      }
    }
    using F = MatrixFormat;
    for (const F format : {F::fp64, F::int8, F::fp8, F::tf32, F::bf16, F::fp16}) {
      const Unit unit = matrix_unit(format);
      if (generation == cuda::wgmma_generation && code_generation(hopper_kernel(format)) != 0) {
        add_unit(unit, hopper_kernel(format));
      } else if (cuda::has_matrix_unit(generation, device.properties().name, format) &&
                 code_generation(portable_kernel(unit)) >= cuda::first_mma_generation(format)) {
        add_unit(unit, portable_kernel(unit));
      }
    }
    void* memory = nullptr;
    cuda::check(cudaMallocHost(&memory, 2 * echo_bytes), "pinning host memory");
    pinned_.reset(memory);
    cudaStream_t stream = nullptr;
    cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    link_.reset(stream);
    // That stream does not wait for the poisoning of its buffer.
    cuda::check(cudaDeviceSynchronize(), "preparing");
  }

  [[nodiscard]] std::vector<Unit> units() const override { return units_; }
  [[nodiscard]] std::size_t cores() const override { return cores_; }

  void start(std::span<const Trial> trials) override {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      cuda::check(cudaMemcpyAsync(operands_.data() + i * operand_bytes, trials[i].operands.data(),
                                  operand_bytes, cudaMemcpyHostToDevice),
                  "copying operands");
      counts_.push_back(trials[i].launches * kernels_.at(trials[i].unit).blocks);
    }
    Mark* marks = marks_.data();
    cuda::check(cudaMemsetAsync(marks, 0xff, all_marks() * sizeof(Mark)), "poisoning an output");
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const Kernel kernel = kernels_.at(trials[i].unit);
      const std::byte* operands = operands_.data() + i * operand_bytes;
      std::uint32_t repetitions = trials[i].repetitions;
      std::array<void*, 3> arguments{static_cast<void*>(&operands), &repetitions,
                                     static_cast<void*>(&marks)};
      timers_.at(i).enclose([&] {
        for (std::size_t launch = 0; launch < trials[i].launches; ++launch) {
          cuda::check(cudaLaunchKernel(kernel.code, kernel.blocks, block_threads, arguments.data(),
                                       0, nullptr),
                      "launching a kernel");
          marks += kernel.blocks;
        }
      });
    }
  }

  std::span<const std::byte> echo(std::span<const std::byte> data) override {
    auto* there = static_cast<std::byte*>(pinned_.get());
    std::byte* back = there + echo_bytes;
    std::ranges::copy(data, there);
    const char* action = "copying between host and device";
    cuda::check(cudaMemcpyAsync(echoed_.data(), there, echo_bytes, cudaMemcpyDefault, link_.get()),
                action);
    cuda::check(cudaMemcpyAsync(back, echoed_.data(), echo_bytes, cudaMemcpyDefault, link_.get()),
                action);
    cuda::check(cudaStreamSynchronize(link_.get()), action);
    return {back, echo_bytes};
  }

  std::vector<Outcome> finish() override {
    const std::vector<Mark> marks = marks_.download(all_marks());
    std::vector<Outcome> outcomes;
    const Mark* first = marks.data();
    for (const std::size_t count : std::exchange(counts_, {})) {
      outcomes.push_back({{first, first + count}, timers_.at(outcomes.size()).wait_for_seconds()});
      first += count;
    }
    return outcomes;
  }

 private:
  static constexpr int most_blocks_per_core = 8;

  struct Kernel {
    const void* code;
    unsigned blocks;
  };

  // With as many blocks as fit at once, so that every multiprocessor gets some.
  void add_unit(Unit unit, const void* code) {
    int fitting = 0;
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fitting, code, block_threads, 0),
                "sizing a launch");
    units_.push_back(unit);
    kernels_[unit] = {code,
                      static_cast<unsigned>(std::clamp(fitting, 1, most_blocks_per_core) * cores_)};
  }

  [[nodiscard]] std::size_t all_marks() const {
    return std::reduce(counts_.begin(), counts_.end());
  }

  std::size_t cores_;
  std::vector<Unit> units_;
  std::map<Unit, Kernel> kernels_;
  cuda::Buffer<std::byte> operands_;
  cuda::Buffer<Mark> marks_;
  cuda::Buffer<std::byte> echoed_;
  std::unique_ptr<void, decltype(&cudaFreeHost)> pinned_{nullptr, cudaFreeHost};
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> link_{nullptr, cudaStreamDestroy};
  std::array<cuda::Timer, most_trials> timers_;
  // Of the marks of each trial that has been started.
  std::vector<std::size_t> counts_;
};

}  // namespace

Variants cuda_variants() {
  return {
      {{.name = "tuned", .description = "The vector units, and the matrix units by mma or wgmma"},
       harness::Construct<CudaBurner, cuda::Device>()}};
}

}  // namespace benchd::burn
