#pragma once

#include <memory>

#include "kernels/workloads/spmv/matrix.h"

namespace benchd::spmv {

enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

// Entries in any order, counted from 0.
struct Triplets {
  std::vector<Index> row;
  std::vector<Index> column;
  Vector values;
};

// Whether some position off the diagonal is there together with its mirror image.
bool has_mirror_images(std::span<const Triplets> pieces);

// Mirrors the entries off the diagonal as the symmetry says, and sums those at one position in
// the order given. `shape.entries` is not used.
std::unique_ptr<CsrMatrix> assemble(const Shape& shape, Symmetry symmetry,
                                    std::vector<Triplets> pieces);

}  // namespace benchd::spmv
