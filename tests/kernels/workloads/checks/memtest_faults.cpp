// Makes memory faulty. The linker puts this between a worker and memtest's variants. Bit 42 of one
// word in the fourth block flips once, just after the block's second write. BENCHD_TEST_FAULT
// chooses another fault instead: "fading", "blindness" or "shortage".

#include <span>

#include "common/os/process.h"
#include "kernels/harness/measure/checker.h"
#include "kernels/workloads/memtest/workload.h"

namespace benchd::memtest {

std::shared_ptr<harness::Workload> real_workload(Variants) asm("__real_" MAKE_MEMTEST);
// NOLINTNEXTLINE(misc-use-internal-linkage): the linker calls it
std::shared_ptr<harness::Workload> spoilt_workload(Variants variants) asm("__wrap_" MAKE_MEMTEST);

namespace {

class SpoiltTester final : public Tester {
 public:
  SpoiltTester(std::unique_ptr<Tester> sound, harness::Device& device)
      : sound_(std::move(sound)),
        checker_(harness::make_checker(device, harness::CheckedBy::device)) {}

  harness::Region allocate(std::size_t bytes) override {
    if (fault_ == "shortage" && blocks_.size() == 5) {
      fail(ErrorKind::over_limit, "no more");
    }
    return blocks_.emplace_back(sound_->allocate(bytes));
  }

  void launch(const harness::Region& block, const Sweep& sweep) override {
    if (fault_ == "blindness" && sweep.action != Action::write) {
      return;
    }
    sound_->launch(block, sweep);
    if (sweep.action != Action::write) {
      return;
    }
    if (fault_.empty() && block.memory == blocks_.at(3).memory && ++writes_ == 2) {
      flip(block, 1001, 42);
    }
    // The first cycle has four writes. By the next but one, the second block is set aside.
    if (fault_ == "fading" && block.memory == blocks_.at(3).memory && ++writes_ == 6) {
      flip(blocks_.at(1), 0, 0);
    }
  }

  Tally take_tally() override { return sound_->take_tally(); }

 private:
  void flip(const harness::Region& block, std::size_t word, unsigned bit) {
    std::vector<std::uint64_t> words(word + 1);
    checker_->read(block.memory, std::as_writable_bytes(std::span(words)));
    words.back() ^= std::uint64_t{1} << bit;
    checker_->write(block.memory, std::as_bytes(std::span(words)));
  }

  std::unique_ptr<Tester> sound_;
  std::shared_ptr<harness::Checker> checker_;
  std::string fault_ = environment_text("BENCHD_TEST_FAULT");
  std::vector<harness::Region> blocks_;
  int writes_ = 0;
};

}  // namespace

std::shared_ptr<harness::Workload> spoilt_workload(Variants variants) {
  for (auto& variant : variants) {
    variant.prepare = [sound = variant.prepare](harness::Device& device,
                                                const v1::WorkerDevice& description) {
      return std::make_unique<SpoiltTester>(sound(device, description), device);
    };
  }
  return real_workload(std::move(variants));
}

}  // namespace benchd::memtest
