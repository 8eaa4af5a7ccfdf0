#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/memtest/cuda_kernels.h"
#include "kernels/workloads/memtest/variant.h"

namespace benchd::memtest {
namespace {

class CudaTester final : public Tester {
 public:
  CudaTester(cuda::Device& device, const v1::WorkerDevice& /*description*/)
      : device_(device), tally_(device.allocate<Tally>(1)) {
    tally_.fill_with_zeros();
  }

  [[nodiscard]] std::optional<std::size_t> free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    cuda::check(cudaMemGetInfo(&free, &total), "asking how much memory is free");
    return free;
  }
  [[nodiscard]] bool is_in_host_memory() const override {
    return device_.properties().integrated != 0;
  }

  harness::Region allocate(std::size_t bytes) override {
    try {
      return blocks_.emplace_back(device_.phases(), bytes).region();
    } catch (const Error&) {
      cudaGetLastError();  // or the next launch would be blamed
      throw;
    }
  }

  void launch(const harness::Region& block, const Sweep& sweep) override {
    launch_sweep(block.memory, sweep, tally_.data());
  }

  Tally take_tally() override {
    const Tally tally = tally_.download(1).front();
    tally_.fill_with_zeros();
    return tally;
  }

 private:
  cuda::Device& device_;
  cuda::Buffer<Tally> tally_;
  std::vector<cuda::Memory> blocks_;
};

}  // namespace

Variants cuda_variants() {
  return {{{.name = "tuned", .description = "Four pieces of 16 bytes a thread"},
           harness::Construct<CudaTester, cuda::Device>()}};
}

}  // namespace benchd::memtest
