#pragma once

#include "kernels/harness/base/numbers.h"
#include "kernels/workloads/spmv/scalar.h"

// What a kernel is given, in the memory of its device.
namespace benchd::spmv {

// y = A x, with A in block CSR. Plain CSR has blocks of size 1.
struct Operands {
  ScalarType type;
  int block_size;
  Index block_rows;
  Index block_columns;
  Index blocks;
  const Index* row_start;
  const Index* column;
  const void* values;
  const void* x;
  void* y;
};

// The most entries, and the most rows, in a tile.
inline constexpr int tile_size = 1024;

// An equal share of a CSR matrix: several whole rows, or one piece of a long row. In a piece, both
// first_row and end_row are the index of its LongRow. Its sum goes to an array with a place for
// each tile.
struct alignas(16) Tile {
  Index first_row;
  Index end_row;
  Index first_entry;
  Index end_entry;
};

struct LongRow {
  Index row;
  Index first_tile;
  Index end_tile;
};

struct TileOperands {
  const Tile* tiles;
  Index tile_count;
  const LongRow* long_rows;
  Index long_row_count;
  void* piece_sums;
  // CUDA only: a zero for each long row.
  unsigned* pieces_done;
};

inline constexpr int tile_threads = 256;

// Narrow tiles have 16 bits for a column. A code of tile_size or more counts from the base of the
// tile's window; a lower one is a place among its far columns.
struct alignas(16) Window {
  Index base;
  Index first_far;
  Index far_count;
};

struct NarrowOperands {
  const Window* windows;
  // tile_size for each tile, as are the values. Those of one of tile_threads lie together.
  const std::uint16_t* codes;
  const Index* far_columns;
  // Within the tile. Each tile also has the end of its last row, so row r of tile t is at r + t.
  const std::uint16_t* starts;
  const void* values;
};

// A panel is a multiprocessor's whole share of the entries, sorted by column. So a warp asks for
// few lines of x, and all panels move through x together. Products are added to slots in shared
// memory, in rounds of one for each thread. No two of a round have the same slot: a row has as many
// as that takes, which are added up at the end.
inline constexpr int panel_threads = 1024;
// A code's lower bits are its slot, and the others count from the base column of its warp.
inline constexpr int slot_bits = 15;
inline constexpr std::uint32_t no_slot = (1U << slot_bits) - 1;

struct Panel {
  Index first_row;
  Index rows;
  Index first_round;
  Index rounds;
  // Of its rows' first slots, which end with their number.
  Index first_start;
  Index slots;
  // Where its sums go if other panels have the same rows, or else -1.
  Index first_partial;
};

inline constexpr int merge_rows = 32;

// Up to merge_rows rows, each with a partial sum in several panels.
struct Merge {
  Index first_row;
  Index rows;
  Index first_partial;
  Index stride;
  Index parts;
};

struct PanelOperands {
  const Panel* panels;
  Index panel_count;
  Index most_slots;
  const Merge* merges;
  Index merge_count;
  const std::uint32_t* codes;
  const Index* bases;
  const void* values;
  const std::uint16_t* starts;
  void* partial_sums;
};

// How a GPU's tuned block kernel divides a block: each thread takes `width` neighbours in one row
// of it, which is up to 16 bytes.
struct BlockSplit {
  int width;
  int threads_per_block;
  int block_rows_per_group;

  BlockSplit(ScalarType type, int block_size, int group_size) : width(type.is_fp64 ? 2 : 4) {
    while (block_size % width != 0) {
      width /= 2;
    }
    threads_per_block = block_size * block_size / width;
    block_rows_per_group = threads_per_block < group_size ? group_size / threads_per_block : 1;
  }

  [[nodiscard]] int group_threads() const { return threads_per_block * block_rows_per_group; }
};

// A GPU thread needs some 30 bytes in flight to keep memory busy. More only costs registers.
BENCHD_ANYWHERE constexpr int blocks_in_flight(std::size_t strip_bytes) {
  if (strip_bytes == 16) {
    return 2;
  }
  return strip_bytes == 8 ? 3 : 6;
}

}  // namespace benchd::spmv
