// The narrow formats on any GPU with mma.sync, in the pipeline of cuda_tiles.cuh, with zeros for
// what lies outside the matrices. Reading fragments from shared memory bounds the large tiles.
// Memory bounds the small ones, which also serve on Hopper and read rows of any alignment where
// they lie.

#include "kernels/workloads/gemm/cuda_formats.cuh"
#include "kernels/workloads/gemm/cuda_tiles.cuh"

namespace benchd::gemm {
namespace {

// Count lines of Bytes in shared memory. Their pieces of 16 bytes change places, `Grain` at a time,
// so that a fragment is spread over all banks. Padding would do that too, but slows the copies.
template <int Count, int Bytes, unsigned Grain>
struct Swizzled {
  static constexpr int count = Count;
  static constexpr int bytes = Bytes;

  // The first line is a multiple of 8.
  static __device__ __forceinline__ unsigned place(unsigned first_line, unsigned line,
                                                   unsigned piece) {
    constexpr unsigned span = Bytes < 128 ? Bytes / 16 : 8;
    return (first_line + line) * Bytes + 16 * (piece ^ line / (8 / span) % (span / Grain) * Grain);
  }
};

// The block's depth is in bytes. Unless it `IsAligned`, lines may begin anywhere.
template <typename Narrow, typename Block, int WarpRows, int WarpColumns, bool IsAligned>
struct MmaTile : Narrow, Block {
  static constexpr int warps_down = Block::rows / WarpRows;
  static constexpr int warps_across = Block::columns / WarpColumns;
  static constexpr int group_warps = warps_down * warps_across;
  static constexpr int threads = 32 * group_warps * Block::groups;
  static constexpr int depth = Block::depth / Narrow::bytes;
  static constexpr int steps = Block::depth / cuda::slice_bytes / Block::groups;
  static_assert(steps % 2 == 0);
  static constexpr bool is_aligned = IsAligned;
  // Unaligned lines come through registers, at once, and other blocks must fill the wait.
  static constexpr int stages = is_aligned ? Block::stages : 2;

  using A = Swizzled<Block::rows, Block::depth, 1>;
  using B = std::conditional_t<
      Narrow::has_b_by_columns, Swizzled<Block::columns, Block::depth, 1>,
      Swizzled<depth, Block::columns * Narrow::bytes, Narrow::bytes == 4 ? 2 : 1>>;
  static constexpr int b_offset = A::count * A::bytes;
  static constexpr int stage_size = b_offset + B::count * B::bytes;

  using Sums = GroupSums<typename Narrow::Sum, Block::groups, Block::rows, Block::columns>;
};

// This thread's part of a window that moves over the lines of a matrix.
template <typename Tile, typename Layout>
class Window {
 public:
  __device__ Window(const void* matrix, std::size_t stride, int lines, int line_bytes,
                    int first_line, int first_byte)
      : stride_(static_cast<int>(stride)),
        lines_left_(lines - first_line - line()),
        bytes_left_(line_bytes - first_byte - 16 * piece()),
        from_(static_cast<const char*>(matrix) + (first_line + line()) * stride + first_byte +
              16 * piece()) {}

  __device__ __forceinline__ void copy(char* shared) const {
    if (Layout::count < pass_lines && line() >= Layout::count) {
      return;
    }
    const int present = bytes_left_ > 0 ? lines_left_ : 0;
#pragma unroll
    for (int first = 0; first < Layout::count; first += pass_lines) {
      char* const to = shared + Layout::place(first / 8 * 8, first % 8 + line(), piece());
      const char* const from = from_ + static_cast<long long>(first) * stride_;
      if constexpr (Tile::is_aligned) {
        copy_async<16>(to, from, first < present);
      } else {
        *reinterpret_cast<uint4*>(to) = load_piece(from, bytes_left_, first < present);
      }
    }
  }
  __device__ __forceinline__ void move_along() {
    from_ += Layout::bytes;
    bytes_left_ -= Layout::bytes;
  }
  __device__ __forceinline__ void move_down() {
    from_ += static_cast<long long>(Layout::count) * stride_;
    lines_left_ -= Layout::count;
  }

 private:
  static constexpr int pass_lines = Tile::threads / (Layout::bytes / 16);
  static __device__ int line() { return threadIdx.x / (Layout::bytes / 16); }
  static __device__ int piece() { return threadIdx.x % (Layout::bytes / 16); }

  int stride_;
  int lines_left_;
  int bytes_left_;
  const char* from_;
};

template <typename Tile>
class WindowCopier {
  using WindowOfB = Window<Tile, typename Tile::B>;

 public:
  __device__ WindowCopier(const CudaProduct& product, int m, int n, int k, const Share& share)
      : a_(product.matrices.a, product.a_stride, m, k * Tile::bytes, share.corner.row,
           share.begin * Tile::bytes),
        b_(Tile::has_b_by_columns
               ? WindowOfB(product.matrices.b, product.b_stride, n, k, share.corner.column,
                           share.begin)
               : WindowOfB(product.matrices.b, product.b_stride, k, n * Tile::bytes, share.begin,
                           share.corner.column * Tile::bytes)),
        depth_left_(share.depth) {}

  __device__ __forceinline__ void copy_first(char* stage) { copy_next(stage); }
  __device__ __forceinline__ void copy_next(char* stage) {
    if (depth_left_ > 0) {
      a_.copy(stage);
      b_.copy(stage + Tile::b_offset);
    }
    commit_copies();
    depth_left_ -= Tile::depth;
    a_.move_along();
    Tile::has_b_by_columns ? b_.move_along() : b_.move_down();
  }

 private:
  Window<Tile, typename Tile::A> a_;
  WindowOfB b_;
  int depth_left_;
};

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

// The fragments of a slice of 16 lines that run along k: x and y are those of the first eight.
template <typename Tile, typename Layout>
__device__ __forceinline__ uint4 load_rows(const char* lines, unsigned first, unsigned slice) {
  const unsigned lane = threadIdx.x % 32;
  return rounded<Tile>(load_squares<false>(
      lines + Layout::place(first, lane / 16 * 8 + lane % 8, 2 * slice + lane / 8 % 2)));
}

// The same for 16 columns of B.
template <typename Tile>
__device__ __forceinline__ uint4 load_columns(const char* b, unsigned column, unsigned slice) {
  using B = typename Tile::B;
  const unsigned lane = threadIdx.x % 32;
  if constexpr (Tile::has_b_by_columns) {
    return load_rows<Tile, B>(b, column, slice);
  } else if constexpr (Tile::bytes == 2) {
    return load_squares<true>(b + B::place(16 * slice, lane % 16, column / 8 + lane / 16));
  } else {
    const auto word = [&](unsigned down, unsigned along) {
      return *reinterpret_cast<const unsigned*>(
          b + B::place(8 * slice, lane % 4, (column + along) / 4 + lane / 16) + down * B::bytes +
          lane / 4 % 4 * 4);
    };
    return rounded<Tile>({word(0, 0), word(4, 0), word(0, 8), word(4, 8)});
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
class MmaWarp : public Tile {
  using Sum = typename Tile::Sum;
  // Its squares of 16 x 16.
  static constexpr int down = Tile::rows / Tile::warps_down / 16;
  static constexpr int across = Tile::columns / Tile::warps_across / 16;

 public:
  static __device__ int group() {
    return Tile::groups > 1 ? threadIdx.x / 32 / Tile::group_warps : 0;
  }

  __device__ __forceinline__ void load(const char* stage, int step) {
    const int slice = group() * Tile::steps + step;
#pragma unroll
    for (int i = 0; i < down; ++i) {
      rows_[step % 2][i] = load_rows<Tile, typename Tile::A>(stage, top() + 16 * i, slice);
    }
#pragma unroll
    for (int j = 0; j < across; ++j) {
      columns_[step % 2][j] = load_columns<Tile>(stage + Tile::b_offset, left() + 16 * j, slice);
    }
  }

  __device__ __forceinline__ void multiply(int step) {
#pragma unroll
    for (int square = 0; square < down * across; ++square) {
      const int i = square / across;
      const int j = square % across;
      const uint4 b = columns_[step % 2][j];
      add_product<Tile>(sums_[i][2 * j], rows_[step % 2][i], {b.x, b.y});
      add_product<Tile>(sums_[i][2 * j + 1], rows_[step % 2][i], {b.z, b.w});
    }
  }

  template <typename Visit>
  __device__ __forceinline__ void for_each_pair(const Visit& visit) const {
#pragma unroll
    for (int pair = 0; pair < 4 * down * across; ++pair) {
      const int i = pair / (4 * across);
      const int j = pair / 2 % (2 * across);
      const int first = pair % 2 * 2;
      visit(top() + 16 * i + cuda::sum_row(first), left() + 8 * j + cuda::sum_column(first),
            sums_[i][j][first], sums_[i][j][first + 1]);
    }
  }

 private:
  static __device__ int top() {
    return threadIdx.x / 32 % Tile::group_warps / Tile::warps_across * 16 * down;
  }
  static __device__ int left() { return threadIdx.x / 32 % Tile::warps_across * 16 * across; }

  uint4 rows_[2][down];
  uint4 columns_[2][across];
  Sum sums_[down][2 * across][4] = {};
};

template <typename Tile>
__device__ __forceinline__ void store_warps(const MmaWarp<Tile>& warp, const CudaProduct& product,
                                            Corner corner, void* shared_memory) {
  using Sum = typename Tile::Sum;
  if constexpr (Tile::groups == 1) {
    store_pairs<Tile>(product, corner, blockIdx.x,
                      [&](const auto& visit) { warp.for_each_pair(visit); });
  } else {
    auto& tile = *static_cast<typename Tile::Sums*>(shared_memory);
    __syncthreads();
    warp.for_each_pair([&](int row, int column, Sum first, Sum second) {
      *reinterpret_cast<Chunk<Sum, 2>*>(&tile.sums[warp.group()][row][column]) = {{first, second}};
    });
    with_destination<typename Tile::Entry, Sum>(product, corner, [&](const auto& destination) {
      tile.template add_into<Tile::threads>(destination);
    });
  }
}

template <typename Tile>
__global__ void __launch_bounds__(Tile::threads, Tile::resident)
    multiply_by_warps(const CudaProduct product) {
  if constexpr (cuda::has_mma<Tile::format>) {
    extern __shared__ __align__(128) char stage_memory[];
    const Shape& shape = product.problem.shape;
    const Share share = share_of(product.division, shape, blockIdx.x);
    const WindowCopier<Tile> copier(product, shape.m, shape.n, shape.k, share);
    await_previous_kernel();
    let_next_kernel_start();
    multiply_slices<MmaWarp<Tile>>(
        copier, stage_memory, share.depth,
        [&](const MmaWarp<Tile>& warp) { store_warps(warp, product, share.corner, stage_memory); });
  }
}

template <typename Tile>
CudaKernel mma_kernel(bool needs_padding) {
  const int chunk = Tile::is_aligned && !needs_padding ? 16 / Tile::bytes : 1;
  constexpr std::size_t sums_bytes = Tile::groups > 1 ? sizeof(typename Tile::Sums) : 0;
  return {reinterpret_cast<const void*>(multiply_by_warps<Tile>),
          bind_early,
          "mma.sync",
          Tile::rows,
          Tile::columns,
          Tile::depth,
          Tile::threads,
          std::max<std::size_t>(Tile::stages * Tile::stage_size, sums_bytes),
          chunk,
          Tile::has_b_by_columns ? 1 : chunk,
          Tile::cost(Tile::rows, Tile::columns, 16, Tile::rows + Tile::columns),
          true,
          needs_padding};
}

// For products that read each entry so often that an aligned copy pays.
template <typename Narrow, typename Block, int WarpRows, int WarpColumns>
CudaAlternatives large_tiles() {
  return {mma_kernel<MmaTile<Narrow, Block, WarpRows, WarpColumns, true>>(true)};
}

template <typename Narrow, typename Block, int WarpRows, int WarpColumns>
CudaAlternatives small_tiles() {
  return {mma_kernel<MmaTile<Narrow, Block, WarpRows, WarpColumns, true>>(false),
          mma_kernel<MmaTile<Narrow, Block, WarpRows, WarpColumns, false>>(false)};
}

// Tiles are <rows, columns, bytes of depth, stages, groups, resident>: from large to small, then
// with few columns, then with few rows.
template <typename Narrow>
std::vector<CudaAlternatives> mma_tiles() {
  return {large_tiles<Narrow, BlockTile<128, 256, 128, 3, 1, 1>, 64, 64>(),
          large_tiles<Narrow, BlockTile<128, 128, 64, 3, 1, 2>, 64, 64>(),
          small_tiles<Narrow, BlockTile<64, 64, 128, 4, 1, 3>, 32, 32>(),
          small_tiles<Narrow, BlockTile<32, 32, 256, 4, 4, 2>, 32, 32>(),
          small_tiles<Narrow, BlockTile<32, 16, 512, 4, 8, 2>, 32, 16>(),
          small_tiles<Narrow, BlockTile<64, 32, 128, 3, 1, 5>, 16, 32>(),
          small_tiles<Narrow, BlockTile<16, 32, 512, 4, 8, 2>, 16, 32>(),
          small_tiles<Narrow, BlockTile<16, 256, 64, 3, 1, 4>, 16, 64>()};
}

}  // namespace

std::vector<CudaAlternatives> mma_kernels(Precision precision) {
  return with_narrow_format(precision, [](auto narrow) -> std::vector<CudaAlternatives> {
    using Narrow = decltype(narrow);
    const std::vector<CudaAlternatives> kernels = mma_tiles<Narrow>();
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, kernels[0][0].function);
    return attributes.ptxVersion >= cuda::first_mma_generation(Narrow::format)
               ? kernels
               : std::vector<CudaAlternatives>();
  });
}

}  // namespace benchd::gemm
