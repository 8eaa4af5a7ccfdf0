#pragma once

#include <memory>

#include "kernels/workloads/spmv/matrix.h"

namespace benchd::spmv {

// The study's block band. Its entries follow from a formula, so it takes no memory.
std::unique_ptr<Matrix> make_banded(std::size_t block_rows, std::size_t blocks_per_row,
                                    int block_size);

// The seven-point Laplacian on a cube of grid^3 points, with zero on the boundary.
std::unique_ptr<Matrix> make_poisson(std::size_t grid);

// Rows of about ten scattered entries on average, a few of them thousands of times as long.
std::unique_ptr<Matrix> make_power_law(std::size_t rows, std::uint64_t seed);

// It has no more entries than this for each row.
inline constexpr std::size_t power_law_mean_bound = 11;

}  // namespace benchd::spmv
