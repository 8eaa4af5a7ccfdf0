#pragma once

#include "kernels/backends/opencl/device.h"
#include "kernels/workloads/gemm/trial.h"

namespace benchd::gemm {

struct OpenclMatrices {
  cl::Buffer a;
  cl::Buffer b;
  cl::Buffer c;
};

// The most that `tuned` allocates beside the matrices.
inline constexpr std::size_t opencl_scratch_bytes = std::size_t{64} << 20;

// A GPU's tile of C, for a work-group of down x across work-items with rows x columns sums each.
struct OpenclTile {
  std::size_t down;
  std::size_t across;
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;

  [[nodiscard]] std::size_t height() const { return down * rows; }
  [[nodiscard]] std::size_t width() const { return across * columns; }
};

std::vector<OpenclTile> opencl_tiles(const opencl::Device& device, const Problem& problem);
// With k split in `parts`, or in fewer if it is short.
Path opencl_tile_path(opencl::Device& device, const Problem& problem,
                      const OpenclMatrices& matrices, const OpenclTile& tile, std::size_t parts);

Routine bind_opencl_naive(opencl::Device& device, const Problem& problem,
                          const OpenclMatrices& matrices);
Routine bind_opencl_tuned(opencl::Device& device, const Problem& problem,
                          const OpenclMatrices& matrices);

}  // namespace benchd::gemm
