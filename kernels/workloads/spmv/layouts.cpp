#include "kernels/workloads/spmv/layouts.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "kernels/backends/cpu/share_out.h"

namespace benchd::spmv {
namespace {

constexpr Index window_width = (1 << 16) - tile_size;

// The first column of the window that holds the most of a sample.
Index best_window(std::span<const Index> columns) {
  constexpr std::size_t stride = 9;
  std::vector<Index> sample;
  for (std::size_t k = 0; k < columns.size(); k += stride) {
    sample.push_back(columns[k]);
  }
  std::ranges::sort(sample);
  Index base = 0;
  std::size_t most = 0;
  for (std::size_t low = 0, high = 0; low < sample.size(); ++low) {
    while (high < sample.size() && sample[high] - sample[low] < window_width) {
      ++high;
    }
    if (high - low > most) {
      most = high - low;
      base = std::max(0, (sample[low] + sample[high - 1] - window_width) / 2 + 1);
    }
  }
  return base;
}

// Rows that some panels share, each with a range of the columns.
struct RowGroup {
  Index first_row;
  Index end_row;
  std::size_t first_panel;
  std::size_t panels;
};

// Into no more than `most` panels of equal cost, where a row costs half as much as an entry.
std::vector<RowGroup> group_rows(std::span<const Index> row_start, std::size_t most,
                                 std::size_t cuts) {
  const auto rows = static_cast<Index>(row_start.size() - 1);
  const auto cost_before = [&](Index row) { return std::size_t{1} * row_start[row] + row / 2; };
  for (std::size_t share = std::max<std::size_t>(2 * panel_threads, cost_before(rows) / most + 1);;
       share += share / 200) {
    std::vector<RowGroup> groups;
    std::size_t panels = 0;
    for (Index row = 0; row < rows; row = groups.back().end_row) {
      const std::size_t limit = cost_before(row) + cuts * share;
      // At least one row.
      const auto beyond = std::partition_point(
          row_start.begin() + row + 2, row_start.end(), [&](const Index& start) {
            return cost_before(static_cast<Index>(&start - row_start.data())) <= limit;
          });
      const auto end = static_cast<Index>(beyond - row_start.begin() - 1);
      const std::size_t cost = std::max<std::size_t>(1, cost_before(end) - cost_before(row));
      groups.push_back({row, end, panels, divide_up(cost, share)});
      panels += groups.back().panels;
    }
    if (panels <= most) {
      return groups;
    }
  }
}

struct PanelEntry {
  Index column;
  // Within the group, and within the matrix's values.
  Index row;
  Index source;
};

std::vector<PanelEntry> sorted_by_column(const Packed& matrix, const RowGroup& group) {
  std::vector<PanelEntry> entries;
  entries.reserve(matrix.row_start[group.end_row] - matrix.row_start[group.first_row]);
  for (Index row = group.first_row; row < group.end_row; ++row) {
    for (Index k = matrix.row_start[row]; k < matrix.row_start[row + 1]; ++k) {
      entries.push_back({matrix.column[k], row - group.first_row, k});
    }
  }
  // By radix, which is several times as fast as comparing.
  constexpr int digit_bits = 11;
  std::vector<PanelEntry> sorted(entries.size());
  for (int shift = 0; (matrix.shape.columns - 1) >> shift != 0; shift += digit_bits) {
    const auto digit = [&](const PanelEntry& e) { return (e.column >> shift) % (1 << digit_bits); };
    std::array<std::size_t, (1 << digit_bits) + 1> next{};
    for (const PanelEntry& entry : entries) {
      ++next[digit(entry) + 1];
    }
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (const PanelEntry& entry : entries) {
      sorted[next[digit(entry)]++] = entry;
    }
    entries.swap(sorted);
  }
  return entries;
}

// One panel, before it has a place among the others.
struct Draft {
  struct Lane {
    std::uint32_t code = no_slot;
    Index source = -1;
  };

  std::vector<Lane> lanes;
  std::vector<Index> bases;
  std::vector<std::uint32_t> starts;
};

// A row gets as many slots as it has entries in any one round.
Draft draft_panel(std::span<const PanelEntry> entries, std::size_t rows) {
  struct Use {
    std::size_t round = 0;
    std::uint32_t slots = 0;
  };
  std::vector<Use> uses(rows);
  Draft draft{.starts = std::vector<std::uint32_t>(rows + 1)};
  draft.lanes.reserve(round_up(entries.size(), panel_threads));
  for (auto next = entries.begin();
       next != entries.end() || draft.lanes.size() % panel_threads != 0;) {
    const std::size_t round = draft.lanes.size() / panel_threads;
    const Index base = draft.bases.emplace_back(next == entries.end() ? 0 : next->column);
    for (int lane = 0; lane < 32; ++lane) {
      if (next == entries.end() || (next->column - base) >> (32 - slot_bits) != 0) {
        draft.lanes.emplace_back();
        continue;
      }
      Use& use = uses[next->row];
      use = {round, use.round == round ? use.slots + 1 : 1};
      draft.starts[next->row + 1] = std::max(draft.starts[next->row + 1], use.slots);
      const auto offset = static_cast<std::uint32_t>(next->column - base);
      draft.lanes.push_back({offset << slot_bits | (use.slots - 1), (next++)->source});
    }
  }
  std::partial_sum(draft.starts.begin(), draft.starts.end(), draft.starts.begin());
  auto entry = entries.begin();
  for (Draft::Lane& lane : draft.lanes) {
    lane.code += lane.source < 0 ? 0 : draft.starts[(entry++)->row];
  }
  return draft;
}

std::vector<Draft> draft_panels(const Packed& matrix, const std::vector<RowGroup>& groups) {
  std::vector<Draft> drafts(groups.back().first_panel + groups.back().panels);
  cpu::share_out(groups.size(), [&](std::size_t g) {
    const RowGroup& group = groups[g];
    const std::vector<PanelEntry> entries = sorted_by_column(matrix, group);
    for (std::size_t cut = 0; cut < group.panels; ++cut) {
      const std::size_t begin = entries.size() * cut / group.panels;
      const std::size_t end = entries.size() * (cut + 1) / group.panels;
      drafts[group.first_panel + cut] = draft_panel(std::span(entries).subspan(begin, end - begin),
                                                    group.end_row - group.first_row);
    }
  });
  return drafts;
}

// Half a warp reaches shared memory at once, so the slots of a bank are dealt to the two in turn.
void write_warp(std::span<const Draft::Lane> lanes, std::size_t first, const Packed& matrix,
                const Panels& panels) {
  constexpr std::uint32_t banks = 16;
  std::array<std::size_t, banks + 1> next{};
  for (const Draft::Lane& lane : lanes) {
    ++next[lane.code % banks + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  const std::size_t bytes = matrix.type.bytes();
  for (const Draft::Lane& lane : lanes) {
    const std::size_t rank = next[lane.code % banks]++;
    const std::size_t to = first + rank / 2 + rank % 2 * 16;
    panels.codes[to] = lane.code;
    if (lane.source >= 0) {
      std::memcpy(&panels.values[to * bytes], &matrix.values[lane.source * bytes], bytes);
    }
  }
}

// All but the entries. Returns the number of rounds.
std::size_t place_panels(const std::vector<RowGroup>& groups, const std::vector<Draft>& drafts,
                         Panels& all) {
  Index rounds = 0;
  for (const auto& [first_row, end_row, first_panel, count] : groups) {
    const Index rows = end_row - first_row;
    const auto parts = static_cast<Index>(count);
    for (Index row = 0; parts > 1 && row < rows; row += merge_rows) {
      all.merges.push_back({first_row + row, std::min(merge_rows, rows - row),
                            static_cast<Index>(all.partial_sums) + row, rows, parts});
    }
    for (const Draft& draft : std::span(drafts).subspan(first_panel, count)) {
      all.panels.push_back(
          {.first_row = first_row,
           .rows = rows,
           .first_round = rounds,
           .rounds = static_cast<Index>(draft.lanes.size() / panel_threads),
           .first_start = static_cast<Index>(all.starts.size()),
           .slots = static_cast<Index>(draft.starts.back()),
           .first_partial = parts > 1 ? static_cast<Index>(all.partial_sums) : -1});
      rounds += all.panels.back().rounds;
      all.starts.insert(all.starts.end(), draft.starts.begin(), draft.starts.end());
      all.partial_sums += parts > 1 ? rows : 0;
    }
  }
  return rounds;
}

}  // namespace

NarrowTiles make_narrow_tiles(const Packed& matrix, const Tiling& tiling) {
  const std::size_t count = tiling.tiles.size();
  const std::size_t bytes = matrix.type.bytes();
  NarrowTiles narrow{.windows = std::vector<Window>(count),
                     .codes = std::vector<std::uint16_t>(count * tile_size, tile_size),
                     .starts = std::vector<std::uint16_t>(matrix.shape.rows + count + 1),
                     .values = cpu::Buffer<std::byte>(count * tile_size * bytes)};
  std::vector<std::vector<Index>> far(count);
  cpu::share_out(count, [&](std::size_t i) {
    const auto [first_row, end_row, first_entry, end_entry] = tiling.tiles[i];
    const auto columns = matrix.column.span().subspan(first_entry, end_entry - first_entry);
    const Index base = narrow.windows[i].base = best_window(columns);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const Index offset = columns[k] - base;
      const bool is_near = offset >= 0 && offset < window_width;
      narrow
          .codes[i * tile_size + k % tile_threads * (tile_size / tile_threads) + k / tile_threads] =
          is_near ? tile_size + offset : far[i].size();
      if (!is_near) {
        far[i].push_back(columns[k]);
      }
    }
    std::memset(&narrow.values[i * tile_size * bytes], 0, tile_size * bytes);
    std::memcpy(&narrow.values[i * tile_size * bytes], matrix.values.data() + first_entry * bytes,
                columns.size() * bytes);
    for (Index row = first_row; first_row < end_row && row <= end_row; ++row) {
      narrow.starts[row + i] = matrix.row_start[row] - first_entry;
    }
  });
  for (std::size_t i = 0; i < count; ++i) {
    narrow.windows[i].first_far = static_cast<Index>(narrow.far_columns.size());
    narrow.windows[i].far_count = static_cast<Index>(far[i].size());
    narrow.far_columns.insert(narrow.far_columns.end(), far[i].begin(), far[i].end());
  }
  return narrow;
}

Panels make_panels(const Packed& matrix, PanelRoom room, std::size_t cuts) {
  Panels all;
  std::vector<RowGroup> groups;
  std::vector<Draft> drafts;
  // A panel for each multiprocessor, or as many times that as it takes for their slots to fit.
  const std::size_t room_slots = std::min<std::size_t>(room.slots, no_slot);
  for (std::size_t waves = 1;; waves = divide_up(waves * all.most_slots, room_slots)) {
    groups = group_rows(matrix.row_start.span(), waves * room.multiprocessors, cuts);
    drafts.clear();
    drafts = draft_panels(matrix, groups);
    const auto slots_of = [](const Draft& draft) { return draft.starts.back(); };
    all.most_slots = slots_of(*std::ranges::max_element(drafts, {}, slots_of));
    if (all.most_slots <= room_slots) {
      break;
    }
  }

  const std::size_t lanes = place_panels(groups, drafts, all) * panel_threads;
  all.codes = cpu::Buffer<std::uint32_t>(lanes);
  all.bases = cpu::Buffer<Index>(lanes / 32);
  all.values = cpu::Buffer<std::byte>(lanes * matrix.type.bytes());
  cpu::share_out(drafts.size(), [&](std::size_t i) {
    const std::size_t first = std::size_t{panel_threads} * all.panels[i].first_round;
    std::ranges::copy(drafts[i].bases, all.bases.data() + first / 32);
    for (std::size_t lane = 0; lane < drafts[i].lanes.size(); lane += 32) {
      write_warp(std::span(drafts[i].lanes).subspan(lane, 32), first + lane, matrix, all);
    }
  });
  return all;
}

}  // namespace benchd::spmv
