#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/mixbench/cuda_kernels.h"
#include "kernels/workloads/mixbench/variant.h"

namespace benchd::mixbench {
namespace {

class CudaMixer final : public Mixer {
 public:
  CudaMixer(cuda::Device& device, const Contents& contents)
      : device_(device),
        precision_(contents.precision),
        words_(device.allocate<std::uint32_t>(contents.bytes / sizeof(std::uint32_t))) {
    words_.upload(contents.pattern);
    for (std::size_t done = contents.pattern.size(); done < words_.size(); done *= 2) {
      const std::size_t count = std::min(done, words_.size() - done);
      cuda::check(cudaMemcpy(words_.data() + done, words_.data(), count * sizeof(std::uint32_t),
                             cudaMemcpyDeviceToDevice),
                  "filling the buffer");
    }
  }

  void aim(const Traversal& traversal) override {
    traversal_ = traversal;
    partials_ = device_.allocate<std::uint32_t>(cuda_partial_count(traversal, warp_size_));
  }

  void launch() override {
    launch_cuda_mix(precision_, words_.data(), traversal_, warp_size_, partials_.data());
  }

  std::vector<std::uint32_t> partial_checksums() override {
    return partials_.download(partials_.size());
  }
  harness::Region partials() override { return partials_.region(); }

 private:
  cuda::Device& device_;
  unsigned warp_size_ = device_.properties().warpSize;
  Precision precision_;
  cuda::Buffer<std::uint32_t> words_;
  Traversal traversal_{};
  cuda::Buffer<std::uint32_t> partials_ = device_.allocate<std::uint32_t>(1);
};

}  // namespace

Variants cuda_variants() {
  return {{{.name = "tuned", .description = "16-byte loads and a long unrolled chain a thread"},
           harness::Construct<CudaMixer, cuda::Device>()}};
}

}  // namespace benchd::mixbench
