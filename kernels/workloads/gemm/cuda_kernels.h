#pragma once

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
  // The room for one part's sums: a tile, filled up to whole 16 bytes.
  unsigned part_entries;

  [[nodiscard]] std::size_t blocks() const {
    return whole_tiles + std::size_t{split_tiles} * parts;
  }
  [[nodiscard]] std::size_t partial_sums() const {
    return std::size_t{split_tiles} * parts * part_entries;
  }
};

template <typename Real>
struct DividedProduct {
  Operands<Real> operands;
  Division division;
  Real* partial_sums;
};

template <typename Real>
struct CudaKernel {
  void (*function)(DividedProduct<Real>);
  const char* kind;
  // A block's tile of C, and how much of k it takes at a time.
  int rows;
  int columns;
  int depth;
  int threads;
  std::size_t shared_bytes;
  // It reads so many entries of a row at once, so they must divide k and n.
  int a_chunk;
  int b_chunk;
  // Roughly what a tile costs for each step along k, in multiply-adds.
  int cost;
  bool uses_matrix_units;
};

// Kernels for one tile, of which the first that can take a shape is the fastest.
template <typename Real>
using CudaAlternatives = std::vector<CudaKernel<Real>>;

template <typename Real>
struct CudaKernels {
  static void launch_naive(const Operands<Real>& operands);
  // The kernels of `tuned` that the current GPU has the instructions for.
  static std::vector<CudaAlternatives<Real>> tuned();
  static void launch(const CudaKernel<Real>& kernel, const DividedProduct<Real>& product);
};

}  // namespace benchd::gemm
