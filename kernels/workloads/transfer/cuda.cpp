#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/transfer/cuda_kernels.h"
#include "kernels/workloads/transfer/variant.h"

namespace benchd::transfer {
namespace {

class CudaLink final : public Link {
 public:
  CudaLink(cuda::Device& device, std::size_t bytes)
      : bytes_(bytes), memory_(device.phases(), bytes) {}

  std::span<std::byte> pin() override {
    void* memory = nullptr;
    cuda::check(cudaMallocHost(&memory, bytes_), "pinning host memory");
    pinned_.reset(memory);
    return {static_cast<std::byte*>(memory), bytes_};
  }

  void upload(std::span<const std::byte> from) override {
    copy(memory_.get(), from.data(), from.size(), cudaMemcpyHostToDevice);
  }

  void download(std::span<std::byte> to) override {
    copy(to.data(), memory_.get(), to.size(), cudaMemcpyDeviceToHost);
  }

  void increment() override {
    launch_increment(static_cast<std::uint32_t*>(memory_.get()));
    cuda::check(cudaStreamSynchronize(nullptr), "running a kernel");
  }

  harness::Region buffer() override { return memory_.region(); }

 private:
  // cudaMemcpy alone may return once a pageable source is staged.
  static void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction) {
    cuda::check(cudaMemcpyAsync(to, from, bytes, direction), "copying between host and device");
    cuda::check(cudaStreamSynchronize(nullptr), "copying between host and device");
  }

  std::size_t bytes_;
  cuda::Memory memory_;
  std::unique_ptr<void, decltype(&cudaFreeHost)> pinned_{nullptr, cudaFreeHost};
};

}  // namespace

Variants cuda_variants() {
  return {{{.name = "runtime", .description = "The runtime's own copies and launches"},
           harness::Construct<CudaLink, cuda::Device>()}};
}

}  // namespace benchd::transfer
