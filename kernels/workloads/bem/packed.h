#pragma once

#include <cstdint>
#include <vector>

#include "kernels/workloads/bem/space.h"
#include "kernels/workloads/bem/variant.h"

// Lays a problem out for the portable kernels.
namespace benchd::bem {

// There is a spare row and column, to which open edges and padding add their zeros.
std::uint64_t matrix_side(std::uint64_t unknowns);

PackedMatrix pack_matrix(const Space& space, const Setup& setup, Tiling tiling);
PackedPotential pack_potential(const Space& space, const Setup& setup, Tiling tiling,
                               const std::vector<double>& coefficients,
                               const std::vector<Vec3>& points);

}  // namespace benchd::bem
