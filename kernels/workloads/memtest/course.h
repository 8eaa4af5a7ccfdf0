#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "kernels/harness/base/random.h"
#include "kernels/workloads/memtest/problem.h"

namespace benchd::memtest {

// One action over some blocks.
struct Step {
  // The pattern's, for people.
  const char* name;
  Action action;
  // As if the blocks were one.
  Pattern pattern;
  bool descends = false;
  std::vector<std::size_t> blocks;
};

// The order of the patterns. The first cycle takes every block through all of them. In the later
// ones a block is set aside, written once and read at the end of each cycle, to find cells that
// fade. Another takes its place whenever the number of cycles has doubled.
class Course {
 public:
  Course(std::size_t blocks, std::uint64_t seed) : blocks_(blocks), random_(seed) {}

  Step next();
  // With the part of the present one.
  [[nodiscard]] double cycles_done() const;

 private:
  void plan_cycle();
  Pattern random_pattern();

  std::size_t blocks_;
  harness::Random random_;
  std::uint64_t cycles_begun_ = 0;
  std::deque<Step> steps_;
  std::size_t steps_in_cycle_ = 1;
  Pattern kept_{};
};

}  // namespace benchd::memtest
