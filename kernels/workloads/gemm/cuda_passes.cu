// The passes over memory that may come before and after a tuned kernel.

#include "kernels/workloads/gemm/cuda_formats.cuh"

namespace benchd::gemm {
namespace {

constexpr unsigned padding_threads = 256;

struct Padding {
  const char* from;
  uint4* to;
  std::size_t line_bytes;
  std::size_t line_pieces;
  std::size_t pieces;
};

// The grid's y is the matrix.
__global__ void __launch_bounds__(padding_threads) pad_lines(const Padding a, const Padding b) {
  await_previous_kernel();
  let_next_kernel_start();
  const auto pad = [](const Padding& matrix) {
#pragma unroll 2
    for (std::size_t piece = blockIdx.x * padding_threads + threadIdx.x; piece < matrix.pieces;
         piece += gridDim.x * padding_threads) {
      const std::size_t line = piece / matrix.line_pieces;
      const std::size_t offset = 16 * (piece - line * matrix.line_pieces);
      matrix.to[piece] = load_piece(matrix.from + line * matrix.line_bytes + offset,
                                    static_cast<int>(matrix.line_bytes - offset), true);
    }
  };
  blockIdx.y == 0 ? pad(a) : pad(b);
}

Padding padding_of(const Lines& lines, void* copy) {
  return {static_cast<const char*>(lines.first), static_cast<uint4*>(copy), lines.bytes,
          lines.padded_bytes() / 16, copy != nullptr ? lines.copy_bytes() / 16 : 0};
}

constexpr unsigned adding_threads = 256;

// A split tile has `tile_blocks` blocks. Threads along x have a chunk of it each, and those along y
// share out its parts.
template <typename Sum, typename Entry>
__global__ void __launch_bounds__(adding_threads)
    add_parts(const CudaProduct product, const unsigned tile_blocks) {
  constexpr int chunk = widest_chunk<Sum>;
  using Values = Chunk<Sum, chunk>;
  __shared__ Values subtotals[adding_threads];
  const Division& division = product.division;
  const unsigned tile = blockIdx.x / tile_blocks;
  const Destination<Entry> c =
      tile_of_c(static_cast<Entry*>(product.matrices.c), product.problem.shape,
                tile_corner(division, division.whole_tiles + tile));
  const int width = division.tile_columns;
  const int entry = (blockIdx.x % tile_blocks * blockDim.x + threadIdx.x) * chunk;
  const int row = entry / width;
  const int column = entry % width;
  const bool exists = row < min(c.rows, division.tile_rows) && column < c.columns;
  await_previous_kernel();
  let_next_kernel_start();

  Values total{};
  const auto add = [&](const Values values) {
#pragma unroll
    for (int j = 0; j < chunk; ++j) {
      total.values[j] += values.values[j];
    }
  };
  if (exists) {
#pragma unroll 4
    for (unsigned part = threadIdx.y; part < division.parts; part += blockDim.y) {
      add(*reinterpret_cast<const Values*>(
          static_cast<const Sum*>(product.partial_sums) +
          std::size_t{part * division.split_tiles + tile} * division.part_entries + entry));
    }
  }
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
    if (threadIdx.y >= half && threadIdx.y < 2 * half) {
      subtotals[thread] = total;
    }
    __syncthreads();
    if (threadIdx.y < half) {
      add(subtotals[thread + half * blockDim.x]);
    }
  }
  if (!exists || threadIdx.y > 0) {
    return;
  }
  Chunk<Entry, chunk> entries;
#pragma unroll
  for (int j = 0; j < chunk; ++j) {
    entries.values[j] = static_cast<Entry>(total.values[j]);
  }
  if (width % chunk == 0 && c.stride % chunk == 0) {
    c.template store<true>(row, column, entries);
    return;
  }
#pragma unroll
  for (int j = 0; j < chunk; ++j) {
    if (entry + j < division.tile_rows * width) {
      c.store((entry + j) / width, (entry + j) % width, entries.values[j]);
    }
  }
}

template <typename Sum, typename Entry>
void launch_adding_in(const CudaProduct& product) {
  // More threads share out the parts while each keeps a few, and the GPU has room for them.
  constexpr unsigned most_threads = 1 << 16;
  const Division& division = product.division;
  const unsigned chunks = division.part_entries / widest_chunk<Sum>;
  unsigned sharing = 1;
  while (sharing < 64 && 4 * sharing < division.parts &&
         std::size_t{sharing} * chunks * division.split_tiles < most_threads) {
    sharing *= 2;
  }
  const dim3 block{adding_threads / sharing, sharing};
  const unsigned tile_blocks = divide_up(chunks, block.x);
  launch_early(add_parts<Sum, Entry>, {tile_blocks * division.split_tiles, block},
               has_sm_90_instructions(), product, tile_blocks);
}

}  // namespace

bool has_sm_90_instructions() {
  static const bool has = [] {
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, pad_lines);
    return attributes.ptxVersion >= 90;
  }();
  return has;
}

void launch_padding(const Lines& a, void* a_copy, const Lines& b, void* b_copy) {
  constexpr std::size_t most_blocks = 1 << 14;
  const Padding first = padding_of(a, a_copy);
  const Padding second = padding_of(b, b_copy);
  const std::size_t blocks = divide_up(std::max(first.pieces, second.pieces), 2 * padding_threads);
  launch_early(pad_lines,
               {{static_cast<unsigned>(std::min(blocks, most_blocks)), 2}, padding_threads},
               has_sm_90_instructions(), first, second);
}

void launch_adding(const CudaProduct& product) {
  if (product.problem.is_fp64()) {
    launch_adding_in<double, double>(product);
  } else if (!product.problem.is_narrow()) {
    launch_adding_in<float, float>(product);
  } else {
    with_narrow_format(product.problem.precision, [&](auto narrow) {
      using Narrow = decltype(narrow);
      launch_adding_in<typename Narrow::Sum, typename Narrow::Entry>(product);
    });
  }
}

}  // namespace benchd::gemm
