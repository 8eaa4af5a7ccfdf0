#include "kernels/workloads/gemm/cpu_schedule.h"

#include <algorithm>

namespace benchd::gemm {

Schedule::Schedule(std::vector<Region> regions, std::size_t k, const BlockShape& block)
    : regions_(std::move(regions)), k_(k), block_(block), slots_(regions_.size()) {}

void Schedule::restart() {
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    const auto& [rows, columns] = regions_[i];
    slots_[i].course = {.rows = rows,
                        .columns = columns,
                        .width = even_piece(columns.size(), block_.max_width, block_.panel_width),
                        .depth = 0,
                        .row = rows.begin};
  }
}

std::optional<Strip> Schedule::next(std::size_t thread) {
  std::optional<Strip> strip = advance(slots_[thread]);
  // In a small product, looking for more work would take longer than it saves.
  const bool is_large = regions_[thread].rows.size() > 2 * packing_rows;
  while (!strip && is_large && take_over(slots_[thread])) {
    strip = advance(slots_[thread]);
  }
  return strip;
}

std::optional<Strip> Schedule::advance(Slot& slot) const {
  const std::scoped_lock lock(slot.guard);
  auto& [rows, columns, width, depth, row] = slot.course;
  // Moving on only now tells other threads that the block's last strip has been computed.
  if (row == rows.end) {
    row = rows.begin;
    depth += block_.depth;
  }
  if (depth >= k_) {
    depth = 0;
    columns.begin = std::min(columns.begin + width, columns.end);
  }
  if (columns.size() == 0) {
    return std::nullopt;
  }
  const std::size_t first = row;
  row = std::min(row + block_.strip_rows, rows.end);
  return Strip{.rows = {first, row},
               .depths = {depth, std::min(depth + block_.depth, k_)},
               .columns = {columns.begin, std::min(columns.begin + width, columns.end)}};
}

// The cut that lets both threads finish together, given that the second must pack B again.
Schedule::Offer Schedule::offer(const Course& course) const {
  const auto& [rows, columns, width, depth, row] = course;
  if (columns.size() == 0) {
    return {};
  }
  const std::size_t blocks =
      divide_up(columns.size(), width) * divide_up(k_, block_.depth) - depth / block_.depth;
  const std::size_t even = (row + (blocks - 1) * rows.begin + blocks * rows.end) / (2 * blocks);
  const std::size_t first_row =
      rows.begin +
      divide_up(std::max(even, row) - rows.begin, block_.strip_rows) * block_.strip_rows;
  if (first_row + packing_rows > rows.end) {
    return {};
  }
  return {first_row, (rows.end - first_row) * blocks};
}

bool Schedule::take_over(Slot& idle) {
  Slot* busiest = nullptr;
  std::size_t most = 0;
  for (Slot& slot : slots_) {
    const std::scoped_lock lock(slot.guard);
    if (const std::size_t gain = offer(slot.course).gain; gain > most) {
      most = gain;
      busiest = &slot;
    }
  }
  if (busiest == nullptr) {
    return false;
  }
  const std::scoped_lock lock(busiest->guard, idle.guard);
  // It has moved on meanwhile.
  if (const auto [first_row, gain] = offer(busiest->course); gain > 0) {
    idle.course = busiest->course;
    idle.course.rows.begin = idle.course.row = busiest->course.rows.end = first_row;
  }
  return true;
}

}  // namespace benchd::gemm
