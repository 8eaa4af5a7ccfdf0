#include "kernels/workloads/gemm/cuda_kernels.h"
#include "kernels/workloads/gemm/cuda_warps.cuh"

namespace benchd::gemm {
namespace {

template <typename Real>
__global__ void multiply_naively(const Operands<Real> operands) {
  const auto [m, n, k] = operands.shape;
  const std::size_t entry = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (entry >= m * n) {
    return;
  }
  const std::size_t i = entry / n;
  const std::size_t j = entry % n;
  Real sum = 0;
  for (std::size_t p = 0; p < k; ++p) {
    sum += operands.a[i * k + p] * operands.b[p * n + j];
  }
  operands.c[entry] = sum;
}

template <typename Tile, int ThreadRows, int ThreadColumns, int LanesAcross,
          LayoutOfA Layout = LayoutOfA::rows>
CudaAlternatives vector_tiles() {
  return {
      tiled_kernel<VectorWarp<float, Tile, ThreadRows, ThreadColumns, LanesAcross, Layout, true>>(),
      tiled_kernel<
          VectorWarp<float, Tile, ThreadRows, ThreadColumns, LanesAcross, Layout, false>>()};
}

template <typename Tile, int WarpRows, int WarpColumns>
CudaAlternatives matrix_tiles() {
  return {tiled_kernel<MatrixWarp<Tile, WarpRows, WarpColumns, true>>(),
          tiled_kernel<MatrixWarp<Tile, WarpRows, WarpColumns, false>>()};
}

// Tiles are <rows, columns, depth, stages, groups, resident>. Each of these is the fastest on
// Hopper for some kind of shape: from large to small, then with few rows, then with few columns.
std::vector<CudaAlternatives> fp32_tiles() {
  constexpr LayoutOfA transposed = LayoutOfA::transposed;
  return {vector_tiles<BlockTile<128, 256, 8, 4, 1, 1>, 8, 16, 8, transposed>(),
          vector_tiles<BlockTile<64, 128, 16, 3, 1, 4>, 8, 8, 8, transposed>(),
          vector_tiles<BlockTile<64, 64, 32, 4, 4, 2>, 8, 8, 8, transposed>(),
          vector_tiles<BlockTile<64, 64, 16, 4, 1, 4>, 8, 4, 8>(),
          vector_tiles<BlockTile<32, 32, 64, 3, 4, 2>, 4, 4, 8>(),
          vector_tiles<BlockTile<16, 16, 64, 4, 8, 2>, 2, 4, 4>(),
          vector_tiles<BlockTile<32, 128, 16, 4, 1, 4>, 8, 4, 8>(),
          vector_tiles<BlockTile<8, 128, 32, 3, 2, 3>, 4, 4, 16>(),
          vector_tiles<BlockTile<128, 32, 16, 4, 1, 4>, 8, 4, 8>(),
          vector_tiles<BlockTile<128, 16, 32, 3, 2, 3>, 8, 4, 4>(),
          vector_tiles<BlockTile<32, 8, 128, 3, 8, 2>, 2, 4, 2>()};
}

std::vector<CudaAlternatives> fp64_tiles() {
  using Plain =
      VectorWarp<double, BlockTile<64, 64, 8, 4, 1, 1>, 4, 4, 8, LayoutOfA::transposed, false>;
  if (!has_sm_90_instructions()) {
    return {{tiled_kernel<Plain>()}};
  }
  return {matrix_tiles<BlockTile<128, 128, 16, 4, 1, 1>, 64, 32>(),
          matrix_tiles<BlockTile<128, 64, 16, 3, 1, 2>, 32, 32>(),
          matrix_tiles<BlockTile<64, 64, 16, 3, 1, 3>, 32, 32>(),
          matrix_tiles<BlockTile<64, 32, 32, 3, 2, 2>, 32, 32>(),
          matrix_tiles<BlockTile<64, 64, 32, 4, 2, 1>, 32, 32>(),
          matrix_tiles<BlockTile<32, 64, 16, 4, 1, 4>, 16, 32>(),
          matrix_tiles<BlockTile<64, 32, 16, 4, 1, 4>, 16, 32>(),
          matrix_tiles<BlockTile<16, 16, 64, 4, 8, 2>, 16, 16>(),
          matrix_tiles<BlockTile<32, 128, 16, 3, 1, 3>, 32, 32>(),
          matrix_tiles<BlockTile<16, 128, 16, 3, 1, 3>, 16, 32>(),
          matrix_tiles<BlockTile<64, 16, 32, 3, 2, 3>, 32, 16>(),
          matrix_tiles<BlockTile<32, 8, 64, 4, 4, 2>, 16, 8>(),
          {tiled_kernel<Plain>()}};
}

}  // namespace

template <typename Real>
void launch_naive(const Operands<Real>& operands) {
  constexpr unsigned threads = 256;
  const auto blocks =
      static_cast<unsigned>(divide_up(operands.shape.m * operands.shape.n, threads));
  multiply_naively<<<blocks, threads>>>(operands);
}

template void launch_naive(const Operands<float>&);
template void launch_naive(const Operands<double>&);

std::vector<CudaAlternatives> wide_kernels(Precision precision) {
  return precision == Precision::fp64 ? fp64_tiles() : fp32_tiles();
}

}  // namespace benchd::gemm
