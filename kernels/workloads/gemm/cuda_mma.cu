// The narrow formats on any GPU with mma.sync. Four warps each have a quarter of a tile. Copies
// bring two slices of A and B at a time into shared memory, two stages ahead, with zeros for what
// lies outside the matrices. Loading the fragments from there bounds it.

#include "kernels/workloads/gemm/cuda_formats.cuh"
#include "kernels/workloads/gemm/cuda_tiles.cuh"

namespace benchd::gemm {
namespace {

constexpr int mma_threads = 128;
constexpr int mma_stages = 3;
constexpr int stage_slices = 2;
constexpr int depth_bytes = stage_slices * cuda::slice_bytes;

// The padding of the strides spreads a fragment over all banks.
template <typename Narrow, int Side>
struct MmaTile : Narrow {
  static constexpr int side = Side;
  static constexpr int depth = depth_bytes / Narrow::bytes;
  static constexpr int a_stride = depth_bytes + 16;
  static constexpr int b_lines = Narrow::has_b_by_columns ? Side : depth;
  static constexpr int b_bytes = Side * depth_bytes / b_lines;
  static constexpr int b_stride = b_bytes + (Narrow::bytes == 4 ? 32 : 16);
  static constexpr int b_offset = Side * a_stride;
  static constexpr int stage_bytes = b_offset + b_lines * b_stride;
};

struct PaddedLines {
  const char* first;
  int count;
  int bytes;
};

// Count lines of Bytes, from `offset` bytes into line `line`.
template <int Count, int Bytes, int Stride>
__device__ __forceinline__ void copy_lines(char* shared, const PaddedLines& lines, int line,
                                           int offset) {
  constexpr int pieces = Bytes / 16;
  const int byte = threadIdx.x % pieces * 16;
#pragma unroll
  for (int pass = 0; pass < Count * pieces / mma_threads; ++pass) {
    const int row = threadIdx.x / pieces + pass * (mma_threads / pieces);
    const bool is_present = line + row < lines.count && offset + byte < lines.bytes;
    const long long from =
        is_present ? static_cast<long long>(line + row) * lines.bytes + offset + byte : 0;
    copy_async<16>(shared + row * Stride + byte, lines.first + from, is_present);
  }
}

// Four squares of 8 x 16 bytes. Each lane names one row.
template <bool IsTransposed>
__device__ __forceinline__ uint4 load_squares([[maybe_unused]] const char* row) {
  uint4 words{};
#if __CUDA_ARCH__ >= 750
  if constexpr (IsTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "r"(cuda::shared_address(row)));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "r"(cuda::shared_address(row)));
  }
#endif
  return words;
}

// The units would cut off the bits that tf32 lacks, which makes every product too small.
template <typename Tile>
__device__ __forceinline__ uint4 rounded(uint4 words) {
  constexpr unsigned half = Tile::format == MatrixFormat::tf32 ? 0x1000 : 0;
  return {words.x + half, words.y + half, words.z + half, words.w + half};
}

// The fragments of a slice of 16 rows that run along k: x and y are those of the first eight.
template <typename Tile>
__device__ __forceinline__ uint4 load_rows(const char* first, int slice) {
  const int lane = threadIdx.x % 32;
  return rounded<Tile>(load_squares<false>(first + (lane / 16 * 8 + lane % 8) * Tile::a_stride +
                                           slice * cuda::slice_bytes + lane / 8 % 2 * 16));
}

// The same for 16 columns of B.
template <typename Tile>
__device__ __forceinline__ uint4 load_columns(const char* b, int column, int slice) {
  const int lane = threadIdx.x % 32;
  if constexpr (Tile::has_b_by_columns) {
    return load_rows<Tile>(b + column * Tile::b_stride, slice);
  } else if constexpr (Tile::bytes == 2) {
    return load_squares<true>(b + (16 * slice + lane % 16) * Tile::b_stride +
                              2 * (column + lane / 16 * 8));
  } else {
    const auto* words =
        reinterpret_cast<const unsigned*>(b + (8 * slice + lane % 4) * Tile::b_stride) + column +
        lane / 4;
    return rounded<Tile>({words[0], words[Tile::b_stride], words[8], words[Tile::b_stride + 8]});
  }
}

template <typename Tile>
__device__ __forceinline__ void add_product(typename Tile::Sum (&sums)[4], uint4 a, uint2 b) {
  if constexpr (Tile::has_short_sums) {
    float terms[4] = {};
    cuda::mma<Tile::format>(terms, {a.x, a.y}, {a.z, a.w}, b);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      sums[i] += terms[i];
    }
  } else {
    cuda::mma<Tile::format>(sums, {a.x, a.y}, {a.z, a.w}, b);
  }
}

template <typename Tile>
__global__ void __launch_bounds__(mma_threads, 2)
    multiply_by_warps(const CudaProduct product, const PaddedLines a, const PaddedLines b) {
  if constexpr (cuda::has_mma<Tile::format>) {
    extern __shared__ float4 shared_memory[];
    constexpr int sixteens = Tile::side / 32;
    const auto stage = [&](int step) {
      return reinterpret_cast<char*>(shared_memory) + step % mma_stages * Tile::stage_bytes;
    };
    const Share share = share_of(product.division, product.problem.shape, blockIdx.x);
    const int steps = (share.depth + Tile::depth - 1) / Tile::depth;
    const auto copy = [&](int step) {
      if (step < steps) {
        const int p = share.begin + step * Tile::depth;
        const int column = share.corner.column;
        copy_lines<Tile::side, depth_bytes, Tile::a_stride>(stage(step), a, share.corner.row,
                                                            p * Tile::bytes);
        copy_lines<Tile::b_lines, Tile::b_bytes, Tile::b_stride>(
            stage(step) + Tile::b_offset, b, Tile::has_b_by_columns ? column : p,
            Tile::has_b_by_columns ? p : column * Tile::bytes);
      }
      commit_copies();
    };
    const int top = threadIdx.x / 64 * (Tile::side / 2);
    const int left = threadIdx.x / 32 % 2 * (Tile::side / 2);

    typename Tile::Sum sums[sixteens][2 * sixteens][4] = {};
    copy(0);
    copy(1);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      await_copies<mma_stages - 2>();
#pragma unroll
      for (int slice = 0; slice < stage_slices; ++slice) {
        uint4 rows[sixteens];
        uint4 columns[sixteens];
#pragma unroll
        for (int i = 0; i < sixteens; ++i) {
          rows[i] = load_rows<Tile>(stage(step) + (top + 16 * i) * Tile::a_stride, slice);
          columns[i] = load_columns<Tile>(stage(step) + Tile::b_offset, left + 16 * i, slice);
        }
#pragma unroll
        for (int square = 0; square < sixteens * sixteens; ++square) {
          const int i = square / sixteens;
          const int j = square % sixteens;
          add_product<Tile>(sums[i][2 * j], rows[i], {columns[j].x, columns[j].y});
          add_product<Tile>(sums[i][2 * j + 1], rows[i], {columns[j].z, columns[j].w});
        }
        if (slice == 0) {
          copy(step + 2);
        }
      }
    }

    store_pairs<Tile>(product, share.corner, blockIdx.x, [&](const auto& visit) {
#pragma unroll
      for (int pair = 0; pair < 4 * sixteens * sixteens; ++pair) {
        const int i = pair / (4 * sixteens);
        const int j = pair / 2 % (2 * sixteens);
        const int first = pair % 2 * 2;
        visit(top + 16 * i + cuda::sum_row(first), left + 8 * j + cuda::sum_column(first),
              sums[i][j][first], sums[i][j][first + 1]);
      }
    });
  }
}

template <typename Tile>
std::function<void()> bind_mma(const CudaKernel& kernel, const CudaProduct& product,
                               unsigned /*resident_blocks*/) {
  const auto padded = [](const Lines& lines) {
    return PaddedLines{static_cast<const char*>(lines.first), static_cast<int>(lines.count),
                       static_cast<int>(lines.padded_bytes())};
  };
  return [=, a = padded(product.lines_of_a()), b = padded(product.lines_of_b())] {
    multiply_by_warps<Tile>
        <<<static_cast<unsigned>(product.division.blocks()), mma_threads, kernel.shared_bytes>>>(
            product, a, b);
  };
}

template <typename Tile>
CudaKernel mma_kernel() {
  return {reinterpret_cast<const void*>(multiply_by_warps<Tile>),
          bind_mma<Tile>,
          "mma.sync",
          Tile::side,
          Tile::side,
          Tile::depth,
          mma_threads,
          mma_stages * Tile::stage_bytes,
          1,
          1,
          Tile::cost(Tile::side, Tile::side, 16, 2 * Tile::side),
          true};
}

}  // namespace

std::vector<CudaAlternatives> mma_kernels(Precision precision) {
  return with_narrow_format(precision, [](auto narrow) -> std::vector<CudaAlternatives> {
    using Narrow = decltype(narrow);
    const CudaKernel large = mma_kernel<MmaTile<Narrow, 128>>();
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, large.function);
    if (attributes.ptxVersion < cuda::first_mma_generation(Narrow::format)) {
      return {};
    }
    return {{large}, {mma_kernel<MmaTile<Narrow, 64>>()}};
  });
}

}  // namespace benchd::gemm
