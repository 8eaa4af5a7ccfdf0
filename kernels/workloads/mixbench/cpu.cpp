#include <omp.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "kernels/backends/cpu/device.h"
#include "kernels/workloads/mixbench/cpu_kernels.h"
#include "kernels/workloads/mixbench/variant.h"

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
    checksum_ = ~std::uint32_t{0};
  }

  void launch() override {
    for (std::size_t owner = 0; owner < threads_; ++owner) {
      cursors_[owner].next_tile = share_start(owner);
    }
#pragma omp parallel
    {
      const std::size_t thread = omp_get_thread_num();
      // A buffer that is read many times must stay in each thread's own caches.
      partials_[thread] = traversal_.passes > 1
                              ? mix_range(share_start(thread), share_start(thread + 1))
                              : mix_chunks(thread);
    }
    // The threads' own shares vary, as they take work from each other.
    checksum_ = std::reduce(partials_.begin(), partials_.end());
  }

  std::vector<std::uint32_t> partial_checksums() override { return {checksum_}; }
  harness::Region partials() override { return {&checksum_, sizeof(checksum_)}; }

 private:
  // Long enough for the prefetchers, and under 2% of a thread's share of an automatic buffer.
  static constexpr std::size_t chunk_tiles = 1024;

  // A cache line each.
  struct alignas(64) Cursor {
    std::atomic<std::size_t> next_tile;
  };

  // A thread's share is the part of the buffer that it touched first.
  [[nodiscard]] std::size_t share_start(std::size_t thread) const {
    return thread * traversal_.tiles / threads_;
  }

  [[nodiscard]] std::uint32_t mix_range(std::size_t first, std::size_t end) const {
    Traversal range = traversal_;
    range.tiles = static_cast<std::uint32_t>(end - first);
    return mix_on_cpu(precision_, &words_[first * tile_bytes / sizeof(std::uint32_t)], range);
  }

  // Its own share first, then what slower threads have left of theirs: cores are seldom equal.
  std::uint32_t mix_chunks(std::size_t thread) {
    std::uint32_t checksum = 0;
    for (std::size_t turn = 0; turn < threads_; ++turn) {
      const std::size_t owner = (thread + turn) % threads_;
      const std::size_t end = share_start(owner + 1);
      std::atomic<std::size_t>& next = cursors_[owner].next_tile;
      while (next < end) {
        const std::size_t first = next.fetch_add(chunk_tiles);
        checksum += first < end ? mix_range(first, std::min(end, first + chunk_tiles)) : 0;
      }
    }
    return checksum;
  }

  Precision precision_;
  std::size_t threads_;
  cpu::Buffer<std::uint32_t> words_;
  Traversal traversal_{};
  std::vector<Cursor> cursors_ = std::vector<Cursor>(threads_);
  std::vector<std::uint32_t> partials_ = std::vector<std::uint32_t>(threads_);
  std::uint32_t checksum_ = 0;
};

}  // namespace

Variants cpu_variants() {
  return {{{.name = "tuned",
            .description = "Several streams a thread, in explicit vectors",
            .revision = 2},
           harness::Construct<CpuMixer, cpu::Device>()}};
}

}  // namespace benchd::mixbench
