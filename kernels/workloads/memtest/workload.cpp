#include "kernels/workloads/memtest/workload.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "common/os/cgroup.h"
#include "common/text/units.h"
#include "kernels/harness/measure/checker.h"
#include "kernels/harness/measure/exercise.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/harness/sensors/system_files.h"
#include "kernels/workloads/memtest/course.h"

namespace benchd::memtest {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);
// One of them is set aside at a time.
constexpr std::size_t fewest_blocks = 8;
// The second has the first block that is set aside.
constexpr double fewest_cycles = 2;
constexpr double share_of_free_gpu_memory = 0.99;
// The rest of the system must be able to grow meanwhile.
constexpr double share_of_free_host_memory = 0.5;
// A driver keeps some for itself.
constexpr double share_that_is_whole = 0.9;

std::string size_in_words(std::size_t bytes) { return format_bytes(static_cast<double>(bytes)); }

std::size_t default_bytes(const v1::WorkerDevice& device, const Tester& tester) {
  const std::size_t total = device.spec().memory_bytes();
  if (tester.is_in_host_memory()) {
    const auto free_kib = sensors::count_in("/proc/meminfo", "MemAvailable:");
    const std::size_t free =
        std::min({total, allowed_memory_bytes(), free_kib ? *free_kib << 10U : total});
    return static_cast<std::size_t>(share_of_free_host_memory * static_cast<double>(free));
  }
  // Where the driver does not say, about what it takes for itself is left to it.
  const std::size_t free =
      tester.free_bytes().value_or(total - std::min(total / 8, std::size_t{640} << 20));
  return static_cast<std::size_t>(share_of_free_gpu_memory * static_cast<double>(free));
}

// Unless `is_exact`, it settles for what it can get.
std::vector<harness::Region> allocate_blocks(Tester& tester, const v1::WorkerDevice& device,
                                             std::size_t wanted, bool is_exact) {
  constexpr std::size_t smallest_retry = std::size_t{32} << 20;
  std::size_t size = round_up(divide_up(wanted, fewest_blocks), page_bytes);
  if (device.has_max_allocation_bytes()) {
    size = std::min(size, device.max_allocation_bytes() / page_bytes * page_bytes);
  }
  std::vector<harness::Region> blocks;
  for (std::size_t had = 0; had < wanted;) {
    try {
      had += blocks.emplace_back(tester.allocate(std::min(size, wanted - had))).bytes;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::over_limit) {
        throw;
      }
      size = round_up(size / 2, page_bytes);
      if (size >= smallest_retry) {
        continue;
      }
      if (is_exact || blocks.empty()) {
        fail(ErrorKind::over_limit, "only {} of the {} to be tested could be had: {}",
             size_in_words(had), size_in_words(wanted), error.what());
      }
      break;
    }
  }
  return blocks;
}

std::uint64_t wrong_words(const Tally& tally) {
  return (std::uint64_t{tally.count_high} << 32U) | tally.count_low;
}

std::string bits_in_words(std::uint64_t bits) {
  constexpr int most_named = 8;
  if (std::popcount(bits) > most_named) {
    return fmt::format("{} of the 64 bits ({:#018x})", std::popcount(bits), bits);
  }
  std::vector<int> places;
  for (; bits != 0; bits &= bits - 1) {
    places.push_back(std::countr_zero(bits));
  }
  return fmt::format("bit{} {}", places.size() == 1 ? "" : "s", fmt::join(places, ", "));
}

class MemoryTest {
 public:
  MemoryTest(harness::Device& device, Tester& tester, std::vector<harness::Region> blocks,
             std::uint64_t seed)
      : device_(device),
        tester_(tester),
        blocks_(std::move(blocks)),
        course_(blocks_.size(), seed) {
    for (const harness::Region& block : blocks_) {
      first_indices_.push_back(first_indices_.back() + block.bytes / word_bytes);
    }
  }

  [[nodiscard]] std::size_t bytes() const { return first_indices_.back() * word_bytes; }
  [[nodiscard]] double cycles_done() const { return course_.cycles_done(); }
  [[nodiscard]] std::uint64_t wrong_bits() const { return wrong_bits_; }

  // A check that did nothing would find nothing. This one is of a pattern that was not written.
  void prove_checks() {
    constexpr std::size_t words = page_bytes / word_bytes;
    Sweep sweep{.action = Action::write, .pattern = {.shape = Shape::random}, .words = words};
    tester_.launch(blocks_.front(), sweep);
    sweep.action = Action::check;
    sweep.pattern.mask = ~std::uint64_t{0};
    tester_.launch(blocks_.front(), sweep);
    if (wrong_words(tester_.take_tally()) != words) {
      fail(ErrorKind::internal, "the device cannot tell a wrong word from a right one");
    }
  }

  harness::Exercise::Turn take_turn(v1::Validation& validation) {
    Step step = course_.next();
    if (step.descends) {
      std::ranges::reverse(step.blocks);
    }
    harness::Exercise::Turn turn{.fraction_done = course_.cycles_done() / fewest_cycles};
    turn.seconds = device_.time([&] {
      for (const std::size_t block : step.blocks) {
        Sweep sweep{step.action, step.pattern, step.descends, blocks_[block].bytes / word_bytes,
                    first_indices_[block]};
        sweep.pattern.first += sweep.first_index * sweep.pattern.step;
        tester_.launch(blocks_[block], sweep);
        turn.work +=
            static_cast<double>(blocks_[block].bytes * (step.action == Action::invert ? 2 : 1));
      }
    });
    if (step.action != Action::write) {
      const Tally tally = tester_.take_tally();
      turn.launches = 1;
      turn.wrong_launches = wrong_words(tally) > 0 ? 1 : 0;
      record(tally, step.name, validation);
    }
    return turn;
  }

  [[nodiscard]] std::string explain(const v1::Validation& validation) const {
    const v1::WrongValue& first = validation.wrong_values(0);
    return fmt::format(
        "{} wrong word{} in {}, in {}; the first at offset {:#x}: expected {:#018x}, found "
        "{:#018x} ({})",
        validation.wrong_value_count(), validation.wrong_value_count() == 1 ? "" : "s",
        size_in_words(bytes()), bits_in_words(wrong_bits_), first.index() * word_bytes,
        first.expected_bits(), first.found_bits(), first.output());
  }

 private:
  void record(const Tally& tally, const char* pattern, v1::Validation& validation) {
    validation.set_wrong_value_count(validation.wrong_value_count() + wrong_words(tally));
    wrong_bits_ |= (std::uint64_t{tally.bits_high} << 32U) | tally.bits_low;
    const std::size_t listed = std::min<std::uint64_t>(wrong_words(tally), listed_words);
    for (const WrongWord& word : std::span(tally.list, listed)) {
      v1::WrongValue value;
      value.set_output(pattern);
      value.set_index(word.index);
      const auto block = static_cast<std::size_t>(
          std::ranges::upper_bound(first_indices_, word.index) - first_indices_.begin() - 1);
      if (has_addresses_ && block < blocks_.size()) {
        value.set_address(reinterpret_cast<std::uintptr_t>(blocks_[block].memory) +
                          (word.index - first_indices_[block]) * word_bytes);
      }
      value.set_expected_bits(word.expected);
      value.set_found_bits(word.found);
      harness::note_wrong_value(value, 2 * listed_words, validation);
    }
  }

  harness::Device& device_;
  Tester& tester_;
  std::vector<harness::Region> blocks_;
  // Of each block's first word, and then of the end.
  std::vector<std::uint64_t> first_indices_{0};
  Course course_;
  bool has_addresses_ = harness::make_checker(device_, harness::CheckedBy::device)->has_addresses();
  std::uint64_t wrong_bits_ = 0;
};

class MemtestWorkload final : public harness::Workload {
 public:
  explicit MemtestWorkload(Variants variants) : variants_(std::move(variants)) {}

  [[nodiscard]] v1::Workload describe() const override {
    v1::Workload workload;
    workload.set_name("memtest");
    workload.set_description("Writes patterns all over the memory, and finds wrong words");
    workload.set_problem_version(1);
    workload.set_default_variant("tuned");
    harness::add_parameters(
        workload,
        {harness::parameter({.name = "bytes",
                             .description = "How much to test; by default 99% of a GPU's free "
                                            "memory, or half of the host's",
                             .type = v1::PARAMETER_TYPE_SIZE,
                             .minimum = fewest_blocks * page_bytes,
                             .maximum = 0x1p50}),
         harness::seed_parameter()});
    *workload.add_metrics() = harness::rate_metric("bytes_per_s", "B/s", "Bytes written and read");
    harness::add_variants(workload, variants_);
    return workload;
  }

  harness::MemoryNeed plan(harness::Case& planned,
                           const harness::PlanContext& /*context*/) override {
    if (!planned.params.has("bytes")) {
      return {};
    }
    planned.params.set("bytes", round_up(planned.params.count("bytes"), page_bytes));
    return {.device_bytes = planned.params.count("bytes")};
  }

  void run(harness::CaseRun& run) override {
    const v1::WorkerDevice& device = run.device().description();
    const auto tester = run.set_up([&] {
      return harness::find_variant(variants_, run.variant()).prepare(run.device(), device);
    });
    const bool is_exact = run.params().has("bytes");
    const std::size_t wanted =
        is_exact ? run.params().count("bytes")
                 : std::max(page_bytes, default_bytes(device, *tester) / page_bytes * page_bytes);
    MemoryTest test(run.device(), *tester,
                    run.set_up([&] { return allocate_blocks(*tester, device, wanted, is_exact); }),
                    run.params().count("seed"));
    const auto tested = static_cast<double>(test.bytes());
    const auto total = static_cast<double>(device.spec().memory_bytes());
    run.output("tested_bytes", tested);
    run.output("untested_bytes", std::max(0.0, total - tested));
    if (!is_exact && !tester->is_in_host_memory() && tested < share_that_is_whole * total) {
      run.flag("partial");
    }

    test.prove_checks();
    run.exercise({.take_turn = [&](const sensors::Gauges&,
                                   v1::Validation& found) { return test.take_turn(found); },
                  .explain = [&](const v1::Validation& found) { return test.explain(found); },
                  // A pass: all is written, and all is read.
                  .work_per_launch = 2 * tested});
    run.detail("cycles", fmt::format("{:.1f}", test.cycles_done()));
    if (run.is_valid_so_far()) {
      test.prove_checks();
    } else {
      run.detail("wrong_bits", fmt::format("{:#018x}", test.wrong_bits()));
    }
  }

 private:
  Variants variants_;
};

}  // namespace

std::shared_ptr<harness::Workload> make_workload(Variants variants) {
  return std::make_shared<MemtestWorkload>(std::move(variants));
}

}  // namespace benchd::memtest
