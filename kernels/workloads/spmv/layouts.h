#pragma once

#include <cstdint>
#include <vector>

#include "kernels/workloads/spmv/packed.h"

// Two rearrangements of CSR for a GPU. operands.h describes them.
namespace benchd::spmv {

struct NarrowTiles {
  std::vector<Window> windows;
  std::vector<std::uint16_t> codes;
  std::vector<Index> far_columns;
  std::vector<std::uint16_t> starts;
  cpu::Buffer<std::byte> values;
};

NarrowTiles make_narrow_tiles(const Packed& matrix, const Tiling& tiling);

// What a GPU offers to panels.
struct PanelRoom {
  std::size_t multiprocessors;
  // In each one's shared memory; at least 2 panel_threads.
  std::size_t slots;
};

struct Panels {
  std::vector<Panel> panels;
  std::vector<Merge> merges;
  cpu::Buffer<std::uint32_t> codes;
  cpu::Buffer<Index> bases;
  cpu::Buffer<std::byte> values;
  std::vector<std::uint16_t> starts;
  std::size_t partial_sums = 0;
  std::size_t most_slots = 0;
};

// Each group of rows is cut into about `cuts` ranges of columns. More cuts put a panel's columns
// closer together, but cost a partial sum for each row.
Panels make_panels(const Packed& matrix, PanelRoom room, std::size_t cuts);

}  // namespace benchd::spmv
