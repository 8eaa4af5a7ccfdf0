#pragma once

// The shared memory of cuda_wgmma.cu's kernels, and how the copy engine fills its stages.

#include "kernels/backends/cuda/copy_engine.cuh"
#include "kernels/workloads/gemm/cuda_formats.cuh"

namespace benchd::gemm {

constexpr int line_bytes = cuda::shared_row_bytes;
constexpr int line_slices = line_bytes / cuda::slice_bytes;
// A warp's 16 rows of C leave through boxes of their own.
constexpr int c_box_bytes = cuda::tile_rows * line_bytes;

template <typename Narrow, int Teams, int Width, int Cluster, int Resident>
struct WgmmaTile : Narrow {
  static constexpr int width = Width;
  static constexpr int cluster = Cluster;
  static constexpr int resident = Resident;
  static constexpr bool is_swapped = Narrow::format == MatrixFormat::tf32;
  static constexpr int depth = line_bytes / Narrow::bytes;
  static constexpr int height = Teams * cuda::wgmma_rows;
  static constexpr int warps = 4 * Teams;
  // So many sums need the registers of a whole warpgroup that only copies.
  static constexpr bool borrows_registers = Teams == 2 && Width >= 192;
  static constexpr int threads = 32 * (warps + (borrows_registers ? 4 : 1));

  // While one team waits for its instructions, another keeps the units busy. One alone must run on.
  static constexpr bool runs_ahead = Teams == 1 && !is_swapped && !Narrow::has_short_sums;
  // Rounded to 16 bits, a tile fits the registers beside the next, and leaves while that begins.
  static constexpr bool stores_late = Teams == 2 && Narrow::bytes == 2;

  static constexpr int stage_bytes = (height + Width) * line_bytes;
  static constexpr int c_boxes = is_swapped ? 0 : 2;
  static constexpr int c_bytes = warps * c_boxes * c_box_bytes;
  static constexpr int most_stages = 8;
  static constexpr int barrier_bytes = 2 * most_stages * sizeof(cuda::CopyBarrier);
  // Of a multiprocessor's 228 KiB, the driver keeps one for each block.
  static constexpr int stages =
      std::min(most_stages, ((228 / Resident - 1) * 1024 - c_bytes - barrier_bytes) / stage_bytes);
  static constexpr int shared_bytes = stages * stage_bytes + c_bytes + barrier_bytes;
};

struct Maps {
  CUtensorMap a;
  CUtensorMap b;
  CUtensorMap c;
};

template <typename Tile>
class Ring {
 public:
  explicit __device__ Ring(char* shared) : shared_(shared) {}

  // The teams' lines, and the lines that they all multiply by.
  __device__ char* own_lines() const { return shared_ + stage_ * Tile::stage_bytes; }
  __device__ char* common_lines() const { return own_lines() + Tile::height * line_bytes; }
  __device__ char* c_boxes() const { return shared_ + Tile::stages * Tile::stage_bytes; }
  __device__ cuda::CopyBarrier& filled() const { return barriers()[stage_]; }
  __device__ cuda::CopyBarrier& emptied() const { return barriers()[Tile::stages + stage_]; }
  __device__ void await_filled() const { filled().wait(lap_); }
  __device__ void await_emptied() const { emptied().wait(lap_ ^ 1); }

  __device__ void set_up() const {
    if (threadIdx.x < Tile::stages) {
      barriers()[threadIdx.x].set_up(1);
      barriers()[Tile::stages + threadIdx.x].set_up(Tile::warps * Tile::cluster);
      cuda::publish_to_wgmma();
    }
    Tile::cluster > 1 ? cuda::meet_cluster() : __syncthreads();
  }

  // By each warp, to every block that writes into the stage.
  __device__ void release() const {
    if (const unsigned lane = threadIdx.x % 32; lane < Tile::cluster) {
      Tile::cluster > 1 ? emptied().arrive_in(lane) : emptied().arrive();
    }
  }

  __device__ void advance() {
    if (++stage_ == Tile::stages) {
      stage_ = 0;
      lap_ ^= 1;
    }
  }

 private:
  __device__ cuda::CopyBarrier* barriers() const {
    return reinterpret_cast<cuda::CopyBarrier*>(c_boxes() + Tile::c_bytes);
  }

  char* shared_;
  unsigned stage_ = 0;
  unsigned lap_ = 0;
};

// This block's share of the Count lines from `first`, where Sharers blocks need the same.
template <typename Tile, int Count, int Sharers, bool RunAlongK>
__device__ __forceinline__ void load_lines(char* to, const CUtensorMap& map, int first, int p,
                                           cuda::CopyBarrier& landed) {
  const int skipped = blockIdx.x % Sharers * ((RunAlongK ? Count : Tile::depth) / Sharers);
  to += skipped * line_bytes;
  if constexpr (RunAlongK) {
    cuda::load_box<Sharers>(to, map, first + skipped, p, landed);
  } else {
#pragma unroll
    for (int line = 0; line < Count; line += Tile::depth) {
      cuda::load_box<Sharers>(to + line * line_bytes, map, p + skipped, first + line, landed);
    }
  }
}

template <typename Tile>
__device__ __forceinline__ void load_share(Ring<Tile>& ring, const Maps& maps, const Share& share,
                                           bool goes_back) {
  const int own = blockIdx.x % Tile::cluster * Tile::height;
  const auto [row, column] = share.corner;
  const int last = (share.depth - 1) / Tile::depth * Tile::depth;
  for (int done = 0; done <= last; done += Tile::depth, ring.advance()) {
    const int p = share.begin + (goes_back ? last - done : done);
    ring.await_emptied();
    ring.filled().arrive_expecting(Tile::stage_bytes);
    load_lines<Tile, Tile::height, 1, !Tile::is_swapped>(
        ring.own_lines(), Tile::is_swapped ? maps.b : maps.a,
        own + (Tile::is_swapped ? column : row), p, ring.filled());
    load_lines<Tile, Tile::width, Tile::cluster, Tile::bytes != 2>(
        ring.common_lines(), Tile::is_swapped ? maps.a : maps.b, Tile::is_swapped ? row : column, p,
        ring.filled());
  }
}

}  // namespace benchd::gemm
