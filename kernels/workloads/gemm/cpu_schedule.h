#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <vector>

#include "kernels/workloads/gemm/cpu_blocking.h"

namespace benchd::gemm {

// A few rows of A against one packed block of B.
struct Strip {
  Range rows;
  Range depths;
  Range columns;
};

struct BlockShape {
  std::size_t strip_rows;
  std::size_t depth;
  // At most this many columns, in whole panels.
  std::size_t max_width;
  std::size_t panel_width;
};

// Hands out the strips of a product. Each thread starts on a region of its own. Cores differ in
// speed, so one that has finished takes over the last rows of another, at the depth they have
// reached. Every entry of C is summed in the same order whoever computes it.
class Schedule {
 public:
  Schedule(std::vector<Region> regions, std::size_t k, const BlockShape& block);

  [[nodiscard]] std::size_t threads() const { return regions_.size(); }
  // Before each product, while no thread runs.
  void restart();
  // The thread has computed the strip that it was given before.
  std::optional<Strip> next(std::size_t thread);

 private:
  // What a thread has left: the rows from `row` of the block at `columns.begin` and `depth`, then
  // all its rows of every later block.
  struct Course {
    Range rows;
    Range columns;
    std::size_t width;
    std::size_t depth;
    std::size_t row;
  };
  struct alignas(128) Slot {
    std::mutex guard;
    Course course{};
  };
  struct Offer {
    std::size_t first_row;
    std::size_t gain;
  };

  std::optional<Strip> advance(Slot& slot) const;
  [[nodiscard]] Offer offer(const Course& course) const;
  bool take_over(Slot& idle);

  std::vector<Region> regions_;
  std::size_t k_;
  BlockShape block_;
  std::vector<Slot> slots_;
};

}  // namespace benchd::gemm
