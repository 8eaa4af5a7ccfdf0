// The narrow formats on Hopper. Blocks stay, and take tiles in turn. One thread of each has the
// copy engine fill a ring of stages, running on into the next tile. One or two warpgroups multiply
// from there, 64 lines of one operand each by all lines of the other, which two blocks of a cluster
// load only once between them. On large products power bounds it, so whatever saves traffic gains
// clock.
//
// wgmma reads 32-bit operands only along k, and B's rows run across it. So in tf32 the roles are
// swapped: a warpgroup takes 64 columns of B through its registers, and makes the transpose of C.

#include "kernels/workloads/gemm/cuda_outbox.cuh"

namespace benchd::gemm {
namespace {

// In tf32, the first of this thread's two columns within the block's. They are dealt out so that
// half a warp reads from all banks.
__device__ __forceinline__ int swapped_column() {
  const int warp = threadIdx.x / 32;
  const int quad = threadIdx.x % 32 / 4;
  return warp / 2 * 32 + warp % 2 * 8 + quad / 2 % 2 * 16 + quad / 4 * 4 + quad % 2 * 2;
}

__device__ __forceinline__ uint4 load_swapped_fragment(const char* squares, int slice) {
  const int column = swapped_column();
  const auto pair = [&](int p) {
    const unsigned piece = (column / 32 * 32 + p) * 8 + column % 32 / 4;
    return *reinterpret_cast<const uint2*>(squares + 16 * cuda::swizzled(piece) + column % 4 * 4);
  };
  const uint2 early = pair(8 * slice + threadIdx.x % 4);
  const uint2 late = pair(8 * slice + threadIdx.x % 4 + 4);
  return {early.x, early.y, late.x, late.y};
}

template <typename Tile, typename Sum, unsigned Tiles>
__device__ __forceinline__ void start_stage(const Ring<Tile>& ring, Sum (&sums)[Tiles][4],
                                            int first_line, bool adds) {
  const char* const own = ring.own_lines();
  const char* const common = ring.common_lines() + first_line * line_bytes;
  std::conditional_t<Tile::is_swapped, uint4, std::uint64_t> slices[line_slices];
#pragma unroll
  for (int slice = 0; slice < line_slices; ++slice) {
    if constexpr (Tile::is_swapped) {
      slices[slice] = load_swapped_fragment(own, slice);
    } else {
      // The shuffle tells the compiler that it is the same for all lanes.
      const int team = __shfl_sync(~0U, threadIdx.x / cuda::warpgroup_size, 0);
      slices[slice] = cuda::describe_slice(own + team * cuda::wgmma_rows * line_bytes, slice);
    }
  }
  cuda::begin_wgmma();
#pragma unroll
  for (int slice = 0; slice < line_slices; ++slice) {
    constexpr bool is_transposed = Tile::bytes == 2;
    cuda::wgmma<Tile::format, is_transposed>(sums, slices[slice],
                                             is_transposed
                                                 ? cuda::describe_transposed_slice(common, slice)
                                                 : cuda::describe_slice(common, slice),
                                             adds || slice > 0);
  }
  cuda::end_wgmma();
}

// Each stage's terms go into sums of their own, half a tile at a time, and from there to fp32.
template <typename Tile, typename Sum, unsigned Tiles>
__device__ __forceinline__ void multiply_in_short_sums(Ring<Tile>& ring, Sum (&sums)[Tiles][4],
                                                       int depth) {
  constexpr unsigned tiles = Tiles % cuda::wgmma_tiles == 0 ? cuda::wgmma_tiles : 8;
  float terms[tiles][4];
#pragma unroll
  for (unsigned i = 0; i < 4 * Tiles; ++i) {
    sums[i / 4][i % 4] = 0;
  }
#pragma unroll 1
  for (int p = 0; p < depth; p += Tile::depth, ring.advance()) {
    ring.await_filled();
#pragma unroll
    for (unsigned first = 0; first < Tiles; first += tiles) {
      start_stage(ring, terms, first * cuda::tile_columns, false);
      cuda::await_wgmma(terms);
      if (first + tiles == Tiles) {
        ring.release();
      }
#pragma unroll
      for (unsigned i = 0; i < 4 * tiles; ++i) {
        sums[first + i / 4][i % 4] += terms[i / 4][i % 4];
      }
    }
  }
}

template <typename Tile, typename Sum, unsigned Tiles>
__device__ __forceinline__ void multiply_running_ahead(Ring<Tile>& ring, Sum (&sums)[Tiles][4],
                                                       int depth) {
  ring.await_filled();
  start_stage(ring, sums, 0, false);
  cuda::await_wgmma<1>(sums);
#pragma unroll 1
  for (int p = Tile::depth; p < depth; p += Tile::depth) {
    const Ring<Tile> previous = ring;
    ring.advance();
    ring.await_filled();
    start_stage(ring, sums, 0, true);
    cuda::await_wgmma<1>(sums);
    previous.release();
  }
  cuda::await_wgmma(sums);
  ring.release();
  ring.advance();
}

template <typename Tile, typename Sum, unsigned Tiles>
__device__ __forceinline__ void multiply_in_turns(Ring<Tile>& ring, Sum (&sums)[Tiles][4],
                                                  int depth, Outbox<Tile>& outbox) {
  const auto multiply_stage = [&](bool adds, const auto& meanwhile) {
    ring.await_filled();
    start_stage(ring, sums, 0, adds);
    meanwhile();
    cuda::await_wgmma(sums);
    ring.release();
    ring.advance();
  };
  int p = 0;
  if constexpr (Tile::stores_late) {
#pragma unroll
    for (int box = 0; box < outbox.boxes; ++box, p += Tile::depth) {
      if (p == 0 || p < depth) {
        multiply_stage(p > 0, [&] { outbox.send(box); });
      } else {
        outbox.send(box);
      }
    }
  }
#pragma unroll 1
  for (; p < depth; p += Tile::depth) {
    multiply_stage(p > 0, [] {});
  }
}

template <typename Tile, typename Sum, unsigned Tiles>
__device__ __forceinline__ void store_share(const Sum (&sums)[Tiles][4], Outbox<Tile>& outbox,
                                            const CudaProduct& product, Corner corner,
                                            unsigned block) {
  const int own = blockIdx.x % Tile::cluster * Tile::height;
  const int top = own + threadIdx.x / 32 * cuda::tile_rows;
  if constexpr (!Tile::is_swapped) {
    if (block < product.division.whole_tiles) {
      outbox.fill(sums, {corner.row + top, corner.column});
      if constexpr (!Tile::stores_late) {
        outbox.send_all();
      }
      return;
    }
  }
  store_pairs<Tile>(product, corner, block, [&](const auto& visit) {
#pragma unroll
    for (unsigned pair = 0; pair < 2 * Tiles; ++pair) {
      const Sum(&tile)[4] = sums[pair / 2];
      const unsigned i = pair % 2;
      const int along = pair / 2 * cuda::tile_columns;
      if constexpr (Tile::is_swapped) {
        visit(along + cuda::sum_column(i), own + swapped_column(), tile[i], tile[i + 2]);
      } else {
        visit(top + cuda::sum_row(2 * i), along + cuda::sum_column(0), tile[2 * i],
              tile[2 * i + 1]);
      }
    }
  });
}

template <typename Tile>
__global__ void __launch_bounds__(Tile::threads, Tile::resident) __cluster_dims__(Tile::cluster)
    multiply_by_warpgroups(const __grid_constant__ Maps maps, const CudaProduct product) {
  extern __shared__ __align__(cuda::shared_alignment) char ring_memory[];
  const Division& division = product.division;
  const unsigned shares = division.whole_tiles + division.split_tiles * division.parts;
  const unsigned first = blockIdx.x / Tile::cluster;
  const unsigned stride = gridDim.x / Tile::cluster;
  const bool copies = threadIdx.x == 32 * Tile::warps;
  if (copies) {
    cuda::prefetch_map(maps.a);
    cuda::prefetch_map(maps.b);
  }
  Ring<Tile> ring(ring_memory);
  ring.set_up();
  await_previous_kernel();
  let_next_kernel_start();

  if (threadIdx.x >= 32 * Tile::warps) {
    if constexpr (Tile::borrows_registers) {
      asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    }
    if (copies) {
      // Every other tile goes through k backwards, and so begins with what is still in the L2.
      bool back = false;
      for (unsigned block = first; block < shares; block += stride, back = !back) {
        load_share(ring, maps, share_of(division, product.problem.shape, block), back);
      }
      // The other block of the cluster must not arrive at the barriers of one that has gone.
      for (int stage = 0; Tile::cluster > 1 && stage < Tile::stages; ++stage, ring.advance()) {
        ring.await_emptied();
      }
    }
  } else {
    if constexpr (Tile::borrows_registers) {
      asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    }
    typename Tile::Sum sums[Tile::width / cuda::tile_columns][4];
    Outbox<Tile> outbox(ring.c_boxes(), product, maps);
    for (unsigned block = first; block < shares; block += stride) {
      const Share share = share_of(division, product.problem.shape, block);
      if constexpr (Tile::runs_ahead) {
        multiply_running_ahead(ring, sums, share.depth);
      } else if constexpr (Tile::has_short_sums) {
        multiply_in_short_sums(ring, sums, share.depth);
      } else {
        multiply_in_turns(ring, sums, share.depth, outbox);
      }
      store_share(sums, outbox, product, share.corner, block);
    }
    if constexpr (Tile::stores_late) {
      outbox.send_all();
    }
    cuda::await_stores<0>();
  }
}

// The engine rounds tf32 to the nearest on its way in, where the units would cut it off.
CUtensorMap map_lines(const Lines& lines, std::size_t entry_bytes, bool is_tf32, int box_rows) {
  const CUtensorMapDataType plain = entry_bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                                    : entry_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                                       : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  return cuda::map_boxes(lines.first, is_tf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 : plain,
                         entry_bytes, lines.count, lines.bytes, lines.padded_bytes(), box_rows);
}

template <typename Tile>
std::function<void()> bind_wgmma(const CudaKernel& /*kernel*/, const CudaProduct& product,
                                 unsigned resident_blocks) {
  constexpr int common_rows = Tile::width / Tile::cluster;
  constexpr std::size_t c_entry_bytes = sizeof(typename Tile::Entry);
  const Shape& shape = product.problem.shape;
  const Maps maps{
      map_lines(product.lines_of_a(), Tile::bytes, Tile::is_swapped,
                Tile::is_swapped ? common_rows : Tile::height),
      map_lines(product.lines_of_b(), Tile::bytes, Tile::is_swapped,
                Tile::has_b_by_columns ? common_rows
                                       : Tile::depth / (Tile::is_swapped ? 1 : Tile::cluster)),
      map_lines({product.matrices.c, shape.m, shape.n * c_entry_bytes}, c_entry_bytes, false,
                cuda::tile_rows)};
  // No more blocks than finish in the same number of turns: the others would only draw power.
  const std::size_t shares = product.division.blocks();
  const std::size_t turns = divide_up(shares, resident_blocks / Tile::cluster);
  const auto blocks = static_cast<unsigned>(divide_up(shares, turns) * Tile::cluster);
  return [=] {
    launch_early(multiply_by_warpgroups<Tile>, {blocks, Tile::threads, Tile::shared_bytes},
                 product.is_early, maps, product);
  };
}

template <typename Tile>
CudaAlternatives wgmma_kernel() {
  constexpr int height = Tile::height * Tile::cluster;
  return {{reinterpret_cast<const void*>(multiply_by_warpgroups<Tile>), bind_wgmma<Tile>, "wgmma",
           Tile::is_swapped ? Tile::width : height, Tile::is_swapped ? height : Tile::width,
           Tile::depth, Tile::threads, Tile::shared_bytes, 1, 1,
           Tile::cost(Tile::height, Tile::width, 32, Tile::height + Tile::width / Tile::cluster),
           true, true, Tile::cluster}};
}

}  // namespace

std::vector<CudaAlternatives> wgmma_kernels(Precision precision) {
  return with_narrow_format(precision, [](auto narrow) -> std::vector<CudaAlternatives> {
    using Narrow = decltype(narrow);
    // Tiles are <format, teams, width, cluster, resident>.
    std::vector<CudaAlternatives> kernels{wgmma_kernel<WgmmaTile<Narrow, 2, 256, 2, 1>>(),
                                          wgmma_kernel<WgmmaTile<Narrow, 2, 192, 2, 1>>(),
                                          wgmma_kernel<WgmmaTile<Narrow, 2, 192, 1, 1>>(),
                                          wgmma_kernel<WgmmaTile<Narrow, 2, 128, 2, 1>>(),
                                          wgmma_kernel<WgmmaTile<Narrow, 2, 128, 1, 1>>(),
                                          wgmma_kernel<WgmmaTile<Narrow, 2, 64, 1, 1>>(),
                                          wgmma_kernel<WgmmaTile<Narrow, 1, 128, 1, 2>>(),
                                          wgmma_kernel<WgmmaTile<Narrow, 1, 64, 1, 2>>()};
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, kernels[0][0].function);
    return cudaGetLastError() == cudaSuccess ? kernels : std::vector<CudaAlternatives>();
  });
}

}  // namespace benchd::gemm
