#include <omp.h>

#include <utility>

#include "kernels/backends/cpu/device.h"
#include "kernels/workloads/memtest/cpu_kernels.h"
#include "kernels/workloads/memtest/variant.h"

namespace benchd::memtest {
namespace {

class CpuTester final : public Tester {
 public:
  CpuTester(const cpu::Device& /*device*/, const v1::WorkerDevice& /*description*/) {}

  [[nodiscard]] bool is_in_host_memory() const override { return true; }

  harness::Region allocate(std::size_t bytes) override {
    return {blocks_.emplace_back(cpu::allocate_poisoned(bytes)).get(), bytes};
  }

  // A thread's share is the part of the block that it touched first.
  void launch(const harness::Region& block, const Sweep& sweep) override {
    constexpr std::size_t page_words = page_bytes / sizeof(std::uint64_t);
#pragma omp parallel
    {
      const auto start_of = [&](std::size_t thread) {
        return thread * (sweep.words / page_words) / omp_get_num_threads() * page_words;
      };
      const std::size_t first = start_of(omp_get_thread_num());
      Sweep share = sweep;
      share.words = start_of(omp_get_thread_num() + 1) - first;
      share.first_index += first;
      share.pattern.first += first * sweep.pattern.step;
      sweep_on_cpu(static_cast<std::uint64_t*>(block.memory) + first, share, tally_);
    }
  }

  Tally take_tally() override { return std::exchange(tally_, {}); }

 private:
  std::vector<std::unique_ptr<void, cpu::FreeMemory>> blocks_;
  Tally tally_{};
};

}  // namespace

Variants cpu_variants() {
  return {{{.name = "tuned", .description = "Several streams a thread, written past the caches"},
           harness::Construct<CpuTester, cpu::Device>()}};
}

}  // namespace benchd::memtest
