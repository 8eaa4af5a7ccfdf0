#include "kernels/backends/cuda/comparison.h"

namespace benchd::cuda {
namespace {

constexpr unsigned comparison_block_size = 256;

// A thread for each piece.
template <typename Real>
__global__ void compare_pieces(harness::Comparison comparison, std::size_t pieces) {
  const std::size_t piece = std::size_t{blockIdx.x} * comparison_block_size + threadIdx.x;
  if (piece < pieces) {
    harness::Tally own{};
    harness::compare_piece<Real>(comparison, piece, own);
    harness::add_tally(comparison, own, [](std::uint32_t& total, std::uint32_t more) {
      return atomicAdd(&total, more);
    });
  }
}

}  // namespace

void launch_comparison(const harness::Comparison& comparison) {
  const std::size_t pieces = comparison.pieces();
  const std::size_t blocks = (pieces + comparison_block_size - 1) / comparison_block_size;
  if (comparison.needs_fp64()) {
    compare_pieces<double><<<blocks, comparison_block_size>>>(comparison, pieces);
  } else {
    compare_pieces<float><<<blocks, comparison_block_size>>>(comparison, pieces);
  }
}

}  // namespace benchd::cuda
