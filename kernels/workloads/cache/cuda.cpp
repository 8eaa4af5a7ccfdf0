#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/cache/cuda_kernels.h"
#include "kernels/workloads/cache/variant.h"

namespace benchd::cache {
namespace {

class CudaProbe final : public Probe {
 public:
  CudaProbe(cuda::Device& device, const Contents& contents)
      : reading_(reading_on_gpu(contents.bytes, device.properties().multiProcessorCount,
                                cuda_block_size * cuda_loads_abreast)),
        words_(device.allocate<std::uint32_t>(contents.bytes / sizeof(std::uint32_t))),
        buffer_{words_.data(), contents.bytes, contents.is_shared},
        checksums_(device.allocate<std::uint32_t>(
            contents.is_for_chase() ? 1 : reading_.readers * cuda_block_size)) {
    const cuda::Memory values = cuda::copy_of(device.phases(), contents.values);
    device.time([&] {
      launch_spread(buffer_, static_cast<const std::uint32_t*>(values.get()),
                    contents.values.size(), contents.stride);
    });
  }

  [[nodiscard]] const Reading& reading() const override { return reading_; }
  void read() override { launch_read(buffer_, reading_, checksums_.data()); }
  void chase(const Chase& chase) override { launch_chase(buffer_, chase, checksums_.data()); }
  std::vector<std::uint32_t> checksums() override { return checksums_.download(checksums_.size()); }
  harness::Region output() override { return checksums_.region(); }

 private:
  Reading reading_;
  cuda::Buffer<std::uint32_t> words_;
  CudaBuffer buffer_;
  cuda::Buffer<std::uint32_t> checksums_;
};

}  // namespace

Variants cuda_variants() {
  return {{{.name = "tuned", .description = "A block on each multiprocessor, with 16-byte loads"},
           harness::Construct<CudaProbe, cuda::Device>()}};
}

}  // namespace benchd::cache
