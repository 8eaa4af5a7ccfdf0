#pragma once

#include <functional>
#include <vector>

#include "kernels/workloads/gemm/problem.h"

// Launchers for the GPU's kernels, on the default stream.
namespace benchd::gemm {

// How a product is dealt out to blocks. Each of the first tiles of C is one block's. Each of the
// rest is split along k among several, which leave their sums for a second kernel to add up.
struct Division {
  int tile_rows;
  int tile_columns;
  unsigned tiles_down;
  unsigned tiles_across;
  unsigned whole_tiles;
  unsigned split_tiles;
  unsigned parts;
  // The last part has what is left of k.
  int part_depth;
  // The room for one part's sums: a tile, filled up to a multiple of four.
  unsigned part_entries;

  [[nodiscard]] std::size_t blocks() const {
    return whole_tiles + std::size_t{split_tiles} * parts;
  }
  [[nodiscard]] std::size_t partial_sums() const {
    return std::size_t{split_tiles} * parts * part_entries;
  }
};

// Where the rows of A or B lie; for a B by columns, its columns.
struct Lines {
  const void* first;
  std::size_t count;
  std::size_t bytes;

  // Some kernels of the narrow formats need lines that begin at multiples of 16 bytes, and are
  // given a copy if they do not. They read it faster if long lines begin with a line of the cache.
  [[nodiscard]] std::size_t padded_bytes() const {
    return round_up(bytes, bytes % 16 > 0 && bytes > 512 ? 128 : 16);
  }
  [[nodiscard]] std::size_t copy_bytes() const {
    return bytes % 16 > 0 ? count * padded_bytes() : 0;
  }
};

// Kernels may read A and B up to the next multiple of 16 bytes.
constexpr std::size_t readable_bytes(std::size_t bytes) { return round_up(bytes, 16); }

struct CudaProduct {
  Problem problem;
  Matrices matrices;
  Division division;
  void* partial_sums;
  // The bytes from one line to the next.
  std::size_t a_stride;
  std::size_t b_stride;
  // Whether its blocks take their places while the kernel before still runs.
  bool is_early;

  [[nodiscard]] Lines lines_of_a() const {
    return {matrices.a, problem.shape.m, problem.a_bytes() / problem.shape.m};
  }
  [[nodiscard]] Lines lines_of_b() const {
    const std::size_t count = problem.has_b_by_columns() ? problem.shape.n : problem.shape.k;
    return {matrices.b, count, problem.b_bytes() / count};
  }
};

struct CudaKernel {
  const void* function;
  // Makes the launch, on a GPU where so many of its blocks run at once.
  std::function<void()> (*bind)(const CudaKernel&, const CudaProduct&, unsigned resident_blocks);
  const char* kind;
  // A tile of C, and how much of k it takes at a time.
  int rows;
  int columns;
  int depth;
  int threads;
  std::size_t shared_bytes;
  // It reads so many entries of a row at once, so they must divide k and n.
  int a_chunk;
  int b_chunk;
  // Roughly what a tile costs a multiprocessor for each step along k, in multiply-adds of fp32.
  int cost;
  bool uses_matrix_units;
  bool needs_padding = false;
  // The blocks that share a tile.
  int cluster = 1;
};

// Kernels for one tile, of which the first that can take a shape is the fastest.
using CudaAlternatives = std::vector<CudaKernel>;

// Each gives the kernels that the current GPU has the instructions for, which may be none.
std::vector<CudaAlternatives> wide_kernels(Precision precision);
std::vector<CudaAlternatives> direct_kernels(Precision precision);
std::vector<CudaAlternatives> mma_kernels(Precision precision);
std::vector<CudaAlternatives> wgmma_kernels(Precision precision);

template <typename Real>
void launch_naive(const Operands<Real>& operands);

// Whether the driver took the kernels from code for sm_90 or later.
bool has_sm_90_instructions();

// Copies A's lines and B's, padded, to where their pointer is not null.
void launch_padding(const Lines& a, void* a_copy, const Lines& b, void* b_copy);
// Adds up the parts of the split tiles.
void launch_adding(const CudaProduct& product);

}  // namespace benchd::gemm
