#pragma once

#include "kernels/workloads/gemm/cuda_ring.cuh"

namespace benchd::gemm {

// A warp's 16 rows of C on their way out, a box at a time. The copy engine needs aligned rows.
template <typename Tile>
class Outbox {
  using Entry = typename Tile::Entry;
  static constexpr int box_columns = line_bytes / sizeof(Entry);
  static constexpr int box_pairs = 2 * box_columns / cuda::tile_columns;

 public:
  static constexpr int boxes = Tile::width / box_columns;

  __device__ Outbox(char* room, const CudaProduct& product, const Maps& maps)
      : room_(room + threadIdx.x / 32 * Tile::c_boxes * c_box_bytes),
        product_(product),
        maps_(maps) {}

  template <typename Sum, unsigned Tiles>
  __device__ __forceinline__ void fill(const Sum (&sums)[Tiles][4], Corner corner) {
#pragma unroll
    for (unsigned i = 0; i < 2 * Tiles; ++i) {
      pairs_[i] = Tile::entries(sums[i / 2][i % 2 * 2], sums[i / 2][i % 2 * 2 + 1]);
    }
    corner_ = corner;
    is_full_ = true;
  }

  // Each in turn.
  __device__ __forceinline__ void send(int index) {
    if (!is_full_) {
      return;
    }
    is_full_ = index + 1 < boxes;
    char* const box = room_ + index % 2 * c_box_bytes;
    const auto entry = [&](unsigned row, unsigned column) {
      const unsigned byte = row * line_bytes + column * sizeof(Entry);
      return reinterpret_cast<Entry*>(box + 16 * cuda::swizzled(byte / 16) + byte % 16);
    };
    index == 0 && boxes % 2 > 0 ? cuda::await_stores<0>() : cuda::await_stores<1>();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < box_pairs; ++i) {
      *reinterpret_cast<Chunk<Entry, 2>*>(
          entry(cuda::sum_row(i % 2 * 2), i / 2 * cuda::tile_columns + cuda::sum_column(0))) =
          pairs_[index * box_pairs + i];
    }
    cuda::publish_to_wgmma();
    __syncwarp();
    const Corner place{corner_.row, corner_.column + index * box_columns};
    const Shape& shape = product_.problem.shape;
    if (shape.n * sizeof(Entry) % 16 > 0) {
      const auto c = tile_of_c(static_cast<Entry*>(product_.matrices.c), shape, place);
      // Eight loads at a time, since so few warps would not hide their wait.
      constexpr unsigned passes = box_columns / 32;
#pragma unroll 1
      for (unsigned top = 0; top < cuda::tile_rows; top += 8 / passes) {
        Entry values[8];
#pragma unroll
        for (unsigned i = 0; i < 8; ++i) {
          values[i] = *entry(top + i / passes, i % passes * 32 + threadIdx.x % 32);
        }
#pragma unroll
        for (unsigned i = 0; i < 8; ++i) {
          c.store(top + i / passes, i % passes * 32 + threadIdx.x % 32, values[i]);
        }
      }
    } else if (threadIdx.x % 32 == 0) {
      cuda::store_box(maps_.c, place.row, place.column, box);
    }
  }

  __device__ __forceinline__ void send_all() {
#pragma unroll
    for (int index = 0; index < boxes; ++index) {
      send(index);
    }
  }

 private:
  char* room_;
  const CudaProduct& product_;
  const Maps& maps_;
  Chunk<Entry, 2> pairs_[boxes * box_pairs];
  Corner corner_{};
  bool is_full_ = false;
};

}  // namespace benchd::gemm
