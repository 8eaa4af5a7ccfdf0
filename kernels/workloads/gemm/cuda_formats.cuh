#pragma once

// The narrow formats, as the kernels on matrix units see them.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <type_traits>

#include "kernels/backends/cuda/matrix_units.cuh"
#include "kernels/workloads/gemm/cuda_division.cuh"

namespace benchd::gemm {

template <MatrixFormat Format, typename EntryOfC>
struct NarrowFormat {
  static constexpr MatrixFormat format = Format;
  static constexpr int bytes = info_of(Format).bytes;
  static constexpr bool has_b_by_columns = bytes == 1;
  // The units keep only 14 bits of a sum of fp8, so it is moved to fp32 after a few instructions.
  static constexpr bool has_short_sums = Format == MatrixFormat::fp8;
  using Sum = MatrixSum<Format>;
  using Entry = EntryOfC;

  // Two neighbouring sums, rounded to the nearest.
  static __device__ __forceinline__ Chunk<Entry, 2> entries(Sum first, Sum second) {
    Chunk<Entry, 2> pair;
    if constexpr (std::is_same_v<Entry, __half>) {
      *reinterpret_cast<__half2*>(&pair) = __floats2half2_rn(first, second);
    } else if constexpr (std::is_same_v<Entry, __nv_bfloat16>) {
      *reinterpret_cast<__nv_bfloat162*>(&pair) = __floats2bfloat162_rn(first, second);
    } else {
      pair = {{first, second}};
    }
    return pair;
  }

  // CudaKernel::cost, at so many times the speed of fp32 in a format of one byte.
  static constexpr int cost(int rows, int columns, int speed, int entries_read) {
    return rows * columns * bytes / speed + 2 * bytes * entries_read;
  }
};

// Calls `use` with the precision's NarrowFormat.
template <typename Use>
auto with_narrow_format(Precision precision, const Use& use) {
  if (precision == Precision::fp16) {
    return use(NarrowFormat<MatrixFormat::fp16, __half>());
  }
  if (precision == Precision::bf16) {
    return use(NarrowFormat<MatrixFormat::bf16, __nv_bfloat16>());
  }
  if (precision == Precision::fp8) {
    return use(NarrowFormat<MatrixFormat::fp8, __nv_bfloat16>());
  }
  if (precision == Precision::int8) {
    return use(NarrowFormat<MatrixFormat::int8, std::int32_t>());
  }
  return use(NarrowFormat<MatrixFormat::tf32, float>());
}

// A branch would keep the compiler from starting several loads before it waits for one.
__device__ __forceinline__ uint4 load_if(bool is_wanted, const uint4* from) {
  uint4 words{};
  asm volatile(
      "{ .reg .pred wanted; setp.ne.b32 wanted, %5, 0; "
      "@wanted ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4]; }"
      : "+r"(words.x), "+r"(words.y), "+r"(words.z), "+r"(words.w)
      : "l"(from), "r"(int{is_wanted}));
  return words;
}

// The 16 bytes at any address, of which `count` exist, if any, and the others become zeros. It
// shifts them into place from one or two aligned loads.
__device__ __forceinline__ uint4 load_piece(const char* from, int count, bool is_present) {
  const int excess = static_cast<int>(reinterpret_cast<std::uintptr_t>(from) % 16);
  const auto* aligned = reinterpret_cast<const uint4*>(from - excess);
  const uint4 low = load_if(is_present & (count > 0), aligned);
  const uint4 high = load_if(is_present & (excess + min(count, 16) > 16), aligned + 1);
  unsigned words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int i = 0; i < 6; ++i) {
    words[i] = (excess & 8) != 0 ? words[i + 2] : words[i];
  }
#pragma unroll
  for (int i = 0; i < 5; ++i) {
    words[i] = (excess & 4) != 0 ? words[i + 1] : words[i];
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    words[i] = __funnelshift_r(words[i], words[i + 1], 8 * excess) &
               __funnelshift_lc(~0U, 0, 8 * min(max(count - 4 * i, 0), 4));
  }
  return {words[0], words[1], words[2], words[3]};
}

// Stores a block's sums straight from registers: in C, or as a part of a split tile.
// `for_each_pair` calls its argument with a row, an even column, and the sums there and in the next
// column.
template <typename Narrow, typename ForEachPair>
__device__ __forceinline__ void store_pairs(const CudaProduct& product, Corner corner,
                                            unsigned block, const ForEachPair& for_each_pair) {
  using Sum = typename Narrow::Sum;
  const Shape& shape = product.problem.shape;
  if (block >= product.division.whole_tiles) {
    const auto part = room_for_part(static_cast<Sum*>(product.partial_sums), product.division,
                                    shape, corner, block);
    for_each_pair([&](int row, int column, Sum first, Sum second) {
      part.template store<true>(row, column, Chunk<Sum, 2>{{first, second}});
    });
    return;
  }
  const auto c = tile_of_c(static_cast<typename Narrow::Entry*>(product.matrices.c), shape, corner);
  const auto store = [&](auto is_aligned) {
    for_each_pair([&](int row, int column, Sum first, Sum second) {
      c.template store<decltype(is_aligned)::value>(row, column, Narrow::entries(first, second));
    });
  };
  shape.n % 2 == 0 ? store(std::true_type()) : store(std::false_type());
}

}  // namespace benchd::gemm
