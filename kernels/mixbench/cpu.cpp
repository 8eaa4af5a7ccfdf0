#include <omp.h>

#include <algorithm>

#include "kernels/backends/cpu/device.h"
#include "kernels/mixbench/cpu_kernel.h"
#include "kernels/mixbench/mixer.h"

namespace benchd::mixbench {
namespace {

class CpuMixer final : public Mixer {
 public:
  CpuMixer(const cpu::Device& device, const Contents& contents)
      : precision_(contents.precision),
        threads_(device.threads()),
        words_(contents.bytes / sizeof(std::uint32_t)) {
    const std::size_t period = contents.pattern.size();
#pragma omp parallel for schedule(static)
    for (std::size_t done = 0; done < words_.size(); done += period) {
      std::copy_n(contents.pattern.data(), std::min(period, words_.size() - done), &words_[done]);
    }
  }

  void aim(const Traversal& traversal) override {
    traversal_ = traversal;
    partials_.assign(threads_, ~std::uint32_t{0});
  }

  // Each thread takes the share of the buffer that it touched first.
  void launch() override {
#pragma omp parallel
    {
      const std::size_t thread = omp_get_thread_num();
      const std::size_t first = thread * traversal_.tiles / threads_;
      Traversal share = traversal_;
      share.tiles = static_cast<std::uint32_t>((thread + 1) * traversal_.tiles / threads_ - first);
      partials_[thread] =
          mix_on_cpu(precision_, &words_[first * tile_bytes / sizeof(std::uint32_t)], share);
    }
  }

  std::vector<std::uint32_t> partial_checksums() override { return partials_; }

 private:
  Precision precision_;
  std::size_t threads_;
  cpu::Buffer<std::uint32_t> words_;
  Traversal traversal_{};
  std::vector<std::uint32_t> partials_;
};

}  // namespace

Variants cpu_variants() {
  return {{{.name = "tuned", .description = "Several streams a thread, in explicit vectors"},
           prepare<CpuMixer, cpu::Device>}};
}

}  // namespace benchd::mixbench
