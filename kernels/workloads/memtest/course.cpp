#include "kernels/workloads/memtest/course.h"

#include <bit>
#include <numeric>

namespace benchd::memtest {
namespace {

constexpr std::uint64_t all_bits = ~std::uint64_t{0};

Pattern complement(Pattern pattern) {
  pattern.mask ^= all_bits;
  return pattern;
}

}  // namespace

Step Course::next() {
  if (steps_.empty()) {
    plan_cycle();
  }
  Step step = std::move(steps_.front());
  steps_.pop_front();
  return step;
}

double Course::cycles_done() const {
  return static_cast<double>(cycles_begun_) -
         static_cast<double>(steps_.size()) / static_cast<double>(steps_in_cycle_);
}

Pattern Course::random_pattern() {
  // 2^64 over the golden ratio.
  return {.shape = Shape::random, .first = random_.below(all_bits), .step = 0x9e37'79b9'7f4a'7c15};
}

void Course::plan_cycle() {
  const std::uint64_t cycle = cycles_begun_++;
  std::vector<std::size_t> active(blocks_);
  std::iota(active.begin(), active.end(), 0);
  std::vector<std::size_t> aside;
  if (cycle > 0 && blocks_ > 1) {
    aside = {static_cast<std::size_t>(std::bit_width(cycle)) % blocks_};
    std::erase(active, aside.front());
    if (std::has_single_bit(cycle)) {
      kept_ = random_pattern();
      steps_.push_back({"retention", Action::write, kept_, false, aside});
    }
  }
  const auto add = [&](const char* name, Action action, const Pattern& pattern,
                       bool descends = false) {
    steps_.push_back({name, action, pattern, descends, active});
  };
  const Pattern address{
      .shape = Shape::plain, .step = sizeof(std::uint64_t), .mask = cycle % 2 == 0 ? 0 : all_bits};
  add("own address", Action::write, address);
  add("own address", Action::check, address);

  const Pattern walking{.shape = Shape::walking, .first = cycle, .step = 1};
  add("walking ones", Action::write, walking);
  add("walking ones", Action::invert, walking);
  add("walking zeros", Action::check, complement(walking));

  const Pattern even{.shape = Shape::plain, .first = cycle == 0 ? 0 : random_.below(all_bits)};
  const char* inversions = "moving inversions";
  add(inversions, Action::write, even);
  add(inversions, Action::invert, even);
  add(inversions, Action::invert, complement(even), /*descends=*/true);
  add(inversions, Action::check, even);

  const Pattern random = random_pattern();
  add("random", Action::write, random);
  add("random", Action::invert, random);
  add("random complement", Action::check, complement(random));

  if (!aside.empty()) {
    steps_.push_back({"retention", Action::check, kept_, false, aside});
  }
  steps_in_cycle_ = steps_.size();
}

}  // namespace benchd::memtest
