// The tuned products of CSR: tiles, where columns lie near each other and memory bounds a product,
// and panels, where they are scattered and the requests for x would. Both mark the matrix as read
// once, and add in a fixed order.

#include "kernels/workloads/spmv/cuda_kernels.h"
#include "kernels/workloads/spmv/cuda_sums.cuh"

namespace benchd::spmv {
namespace {

// Adds up rows whose terms lie in shared memory. A row has as many lanes as the block can spare,
// and one that is far too long for those has its whole warp.
template <int threads, typename Start>
class RowSums {
 public:
  // It fetches the first bounds at once. A row's terms begin at its start, less `origin`.
  __device__ RowSums(const Start* starts, int rows, int origin)
      : starts_(starts), rows_(rows), origin_(origin) {
    shift_ = min(5, max(0, __clz(rows - 1) - __clz(threads - 1)));
    fetch(threadIdx.x >> shift_);
  }

  template <typename T>
  __device__ void write(const T* terms, T* y) {
    constexpr int most_per_lane = 24;
    const int lanes = 1 << shift_;
    const int lane = threadIdx.x % 32;
    const int place = lane & (lanes - 1);
    for (int row = threadIdx.x >> shift_; row - (lane >> shift_) < rows_;
         row += threads >> shift_) {
      const int from = first_ - origin_;
      const int to = end_ - origin_;
      fetch(row + (threads >> shift_));
      const bool is_long = to - from > most_per_lane << shift_;
      const T sum = warp_sum(sum_of(terms, from + place, is_long ? 0 : to, lanes), lanes);
      if (place == 0 && row < rows_ && !is_long) {
        y[row] = sum;
      }
      for (unsigned left = __ballot_sync(~0U, is_long && place == 0); left != 0; left &= left - 1) {
        const int owner = __ffs(left) - 1;
        const T whole = warp_sum(
            sum_of(terms, __shfl_sync(~0U, from, owner) + lane, __shfl_sync(~0U, to, owner), 32));
        if (lane == 0) {
          y[row + (owner >> shift_)] = whole;
        }
      }
    }
  }

 private:
  template <typename T>
  __device__ static T sum_of(const T* terms, int first, int end, int stride) {
    T sum{};
#pragma unroll 2
    for (int k = first; k < end; k += stride) {
      sum += terms[k];
    }
    return sum;
  }

  __device__ void fetch(int row) {
    first_ = row < rows_ ? starts_[row] : 0;
    end_ = row < rows_ ? starts_[row + 1] : 0;
  }

  const Start* starts_;
  int rows_;
  int origin_;
  int shift_;
  int first_;
  int end_;
};

// For a group's first warp. Whichever piece of a long row is the last to be done adds them all up,
// which saves a second launch.
template <typename T>
__device__ void finish_piece(T sum, int long_row, const TileOperands& tiling, T* y) {
  const LongRow row = tiling.long_rows[long_row];
  T* piece_sums = static_cast<T*>(tiling.piece_sums);
  bool is_last = false;
  if (threadIdx.x == 0) {
    piece_sums[blockIdx.x] = sum;
    __threadfence();
    // The count wraps to zero, ready for the next product.
    const unsigned others = row.end_tile - row.first_tile - 1;
    is_last = atomicInc(tiling.pieces_done + long_row, others) == others;
  }
  if (__any_sync(0xffffffff, is_last)) {
    __syncwarp();
    __threadfence();
    T total{};
    for (int tile = row.first_tile + threadIdx.x; tile < row.end_tile; tile += 32) {
      total += piece_sums[tile];
    }
    total = warp_sum(total);
    if (threadIdx.x == 0) {
      y[row.row] = total;
    }
  }
}

constexpr int entries_per_thread = tile_size / tile_threads;

// Multiplies a tile's entries into shared memory, whatever rows they are in, and adds up the rows.
// Places past its end have zeros, since a test for them would keep the loads from overlapping.
template <typename T, typename Start>
__device__ void finish_tile(const Operands& a, const TileOperands& tiling, const Tile& tile,
                            RowSums<tile_threads, Start>& sums,
                            const int (&columns)[entries_per_thread],
                            T (&values)[entries_per_thread]) {
  __shared__ T products[tile_size];
  const int thread = threadIdx.x;
  T* const y = static_cast<T*>(a.y);
#pragma unroll
  for (int k = 0; k < entries_per_thread; ++k) {
    values[k] = values[k] * static_cast<const T*>(a.x)[columns[k]];
  }
  if (tile.end_row - tile.first_row > 1) {
#pragma unroll
    for (int k = 0; k < entries_per_thread; ++k) {
      products[k * tile_threads + thread] = values[k];
    }
    __syncthreads();
    sums.write(products, y + tile.first_row);
    return;
  }
  static_assert(entries_per_thread == 4);
  T sum = warp_sum((values[0] + values[1]) + (values[2] + values[3]));
  if (thread % 32 == 0) {
    products[thread / 32] = sum;
  }
  __syncthreads();
  if (thread < 32) {
    sum = warp_sum(thread < tile_threads / 32 ? products[thread] : T{}, tile_threads / 32);
    if (tile.end_row == tile.first_row) {
      finish_piece(sum, tile.first_row, tiling, y);
    } else if (thread == 0) {
      y[tile.first_row] = sum;
    }
  }
}

template <typename T>
__global__ void __launch_bounds__(tile_threads) multiply_tiles(Operands a, TileOperands tiling) {
  const Tile tile = tiling.tiles[blockIdx.x];
  RowSums<tile_threads, Index> sums(a.row_start + tile.first_row, tile.end_row - tile.first_row,
                                    tile.first_entry);
  int columns[entries_per_thread];
  T values[entries_per_thread];
#pragma unroll
  for (int k = 0; k < entries_per_thread; ++k) {
    const int i = tile.first_entry + k * tile_threads + threadIdx.x;
    columns[k] = i < tile.end_entry ? read_once(a.column + i) : 0;
    values[k] = i < tile.end_entry ? read_once(static_cast<const T*>(a.values) + i) : T{};
  }
  finish_tile(a, tiling, tile, sums, columns, values);
}

// Every tile has the same room, so its entries are asked for before anything is known about it.
template <typename T>
__global__ void __launch_bounds__(tile_threads)
    multiply_narrow_tiles(Operands a, TileOperands tiling, NarrowOperands narrow) {
  struct alignas(2 * entries_per_thread) Codes {
    std::uint16_t at[entries_per_thread];
  };
  const std::size_t first = std::size_t{blockIdx.x} * tile_size;
  const Codes codes = read_once(reinterpret_cast<const Codes*>(narrow.codes + first) + threadIdx.x);
  T values[entries_per_thread];
#pragma unroll
  for (int k = 0; k < entries_per_thread; ++k) {
    values[k] =
        read_once(static_cast<const T*>(narrow.values) + first + k * tile_threads + threadIdx.x);
  }
  const Tile tile = tiling.tiles[blockIdx.x];
  const Window window = narrow.windows[blockIdx.x];
  RowSums<tile_threads, std::uint16_t> sums(narrow.starts + tile.first_row + blockIdx.x,
                                            tile.end_row - tile.first_row, 0);
  const Index* far = narrow.far_columns + window.first_far;
  if (const int ahead = 8 * threadIdx.x; ahead < window.far_count) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(far + ahead));
  }
  int columns[entries_per_thread];
#pragma unroll
  for (int k = 0; k < entries_per_thread; ++k) {
    const int code = codes.at[k];
    columns[k] = code < tile_size ? __ldg(far + code) : window.base + code - tile_size;
  }
  finish_tile(a, tiling, tile, sums, columns, values);
}

// Three batches of rounds are under way: the codes of one, x and the values of the one before, and
// the products of the first, which are added to their slots.
template <typename T>
__global__ void __launch_bounds__(panel_threads, 1) multiply_panels(Operands a, PanelOperands all) {
  constexpr int batch = sizeof(T) > 8 ? 2 : 4;
  extern __shared__ __align__(16) unsigned char shared_memory[];
  T* const slots = reinterpret_cast<T*>(shared_memory);
  const Panel panel = all.panels[blockIdx.x];
  const std::size_t first = std::size_t{panel_threads} * panel.first_round + threadIdx.x;

  unsigned codes[batch];
  int bases[batch];
  const auto load_codes = [&](int round) {
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const bool exists = round + k < panel.rounds;
      codes[k] = exists ? __ldcs(all.codes + first + (round + k) * panel_threads) : no_slot;
      bases[k] = exists ? __ldg(all.bases + first / 32 + (round + k) * (panel_threads / 32)) : 0;
    }
  };
  unsigned coming_slots[batch];
  T factors[batch]{};
  T values[batch]{};
  const auto load_factors = [&](int round) {
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      coming_slots[k] = codes[k] & no_slot;
      if (round + k < panel.rounds) {
        factors[k] = read_past_l1(static_cast<const T*>(a.x) + bases[k] + (codes[k] >> slot_bits));
        values[k] =
            read_once(static_cast<const T*>(all.values) + first + (round + k) * panel_threads);
      }
    }
  };

  load_codes(0);
  for (int i = threadIdx.x; i < panel.slots; i += panel_threads) {
    slots[i] = T{};
  }
  load_factors(0);
  load_codes(batch);
  const std::uint16_t* starts = all.starts + panel.first_start;
  for (int row = 16 * threadIdx.x; row < panel.rows; row += 16 * panel_threads) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(starts + row));
  }
  for (int round = 0; round < panel.rounds; round += batch) {
    T products[batch];
    unsigned places[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      products[k] = values[k] * factors[k];
      places[k] = coming_slots[k];
    }
    load_factors(round + batch);
    load_codes(round + 2 * batch);
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      __syncthreads();
      if (places[k] != no_slot) {
        slots[places[k]] += products[k];
      }
    }
  }
  RowSums<panel_threads, std::uint16_t> sums(starts, panel.rows, 0);
  __syncthreads();
  sums.write(slots, panel.first_partial < 0
                        ? static_cast<T*>(a.y) + panel.first_row
                        : static_cast<T*>(all.partial_sums) + panel.first_partial);
}

constexpr int merge_lanes = 8;

template <typename T>
__global__ void merge_panels(const Merge* merges, const T* partial_sums, T* y) {
  __shared__ T sums[merge_lanes][merge_rows];
  const Merge merge = merges[blockIdx.x];
  const int row = threadIdx.x;
  T sum{};
#pragma unroll 4
  for (int part = threadIdx.y; row < merge.rows && part < merge.parts; part += merge_lanes) {
    sum += partial_sums[merge.first_partial + part * merge.stride + row];
  }
  sums[threadIdx.y][row] = sum;
  __syncthreads();
  if (threadIdx.y == 0 && row < merge.rows) {
    for (int lane = 1; lane < merge_lanes; ++lane) {
      sum += sums[lane][row];
    }
    y[merge.first_row + row] = sum;
  }
}

}  // namespace

void launch_tiles(const Operands& a, const TileOperands& tiling) {
  with_scalar(a.type, [&](auto zero) {
    multiply_tiles<decltype(zero)><<<tiling.tile_count, tile_threads>>>(a, tiling);
  });
}

void launch_narrow_tiles(const Operands& a, const TileOperands& tiling,
                         const NarrowOperands& narrow) {
  with_scalar(a.type, [&](auto zero) {
    multiply_narrow_tiles<decltype(zero)><<<tiling.tile_count, tile_threads>>>(a, tiling, narrow);
  });
}

void allow_panels(ScalarType type, std::size_t shared_bytes) {
  with_scalar(type, [&](auto zero) {
    // If this fails, so does the next launch, which is checked.
    cudaFuncSetAttribute(multiply_panels<decltype(zero)>,
                         cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(shared_bytes));
  });
}

void launch_panels(const Operands& a, const PanelOperands& all) {
  with_scalar(a.type, [&](auto zero) {
    using T = decltype(zero);
    multiply_panels<T><<<all.panel_count, panel_threads, all.most_slots * sizeof(T)>>>(a, all);
    if (all.merge_count > 0) {
      merge_panels<<<all.merge_count, dim3(merge_rows, merge_lanes)>>>(
          all.merges, static_cast<const T*>(all.partial_sums), static_cast<T*>(a.y));
    }
  });
}

}  // namespace benchd::spmv
