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
