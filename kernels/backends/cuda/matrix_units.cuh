// The matrix instructions, in one shape for every format.
//
// Each adds A times the transpose of B to its sums. A row of either operand is one *slice* of 32
// bytes: 4 elements of fp64, or 32 of fp8. Sums come in tiles of 16 x 8, of which a lane holds
// four.

#pragma once

#include <cstdint>
#include <initializer_list>

#include "kernels/backends/cuda/matrix_units.h"

namespace benchd::cuda {

inline constexpr unsigned slice_bytes = 32;
inline constexpr unsigned tile_rows = 16;
inline constexpr unsigned tile_columns = 8;

// Where in its tile a lane's sum `i`, from 0 to 3, lies.
__device__ inline unsigned sum_row(unsigned i) { return threadIdx.x % 32 / 4 + i / 2 * 8; }
__device__ inline unsigned sum_column(unsigned i) { return threadIdx.x % 4 * 2 + i % 2; }

// A lane's part of the slices of 8 rows, which are `row_bytes` apart. The order of the elements is
// not the manual's, which does no harm as long as both operands are loaded so.
__device__ inline uint2 load_fragment(const void* first_row, unsigned row_bytes) {
  return *reinterpret_cast<const uint2*>(static_cast<const char*>(first_row) +
                                         threadIdx.x % 32 / 4 * row_bytes + threadIdx.x % 4 * 8);
}

#ifdef __CUDA_ARCH__
inline constexpr int compiled_generation = __CUDA_ARCH__ / 10;
#else
inline constexpr int compiled_generation = 0;
#endif

// Whether the code that is being compiled may use `mma`. On the host, a kernel's ptxVersion tells.
template <MatrixFormat format>
inline constexpr bool has_mma = compiled_generation >= first_mma_generation(format);

#define BENCHD_MMA(shape_and_types, sum)                                          \
  asm volatile("mma.sync.aligned." shape_and_types                                \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : sum(sums[0]), sum(sums[1]), sum(sums[2]), sum(sums[3])           \
               : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(b.x), "r"(b.y))

// One tile, by a whole warp. `upper` and `lower` are the fragments of A's rows 0-7 and 8-15.
template <MatrixFormat format>
__device__ void mma(MatrixSum<format> (&sums)[4], uint2 upper, uint2 lower, uint2 b) {
  static_assert(has_mma<format>);
  if constexpr (format == MatrixFormat::fp64) {
    const auto real = [](uint2 bits) {
      double value;
      memcpy(&value, &bits, sizeof(value));
      return value;
    };
    if constexpr (compiled_generation >= 90) {
      asm volatile(
          "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
          "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
          : "d"(real(upper)), "d"(real(lower)), "d"(real(b)));
    } else {
#pragma unroll
      for (unsigned i = 0; i < 4; i += 2) {
        asm volatile(
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sums[i]), "+d"(sums[i + 1])
            : "d"(real(i == 0 ? upper : lower)), "d"(real(b)));
      }
    }
  } else if constexpr (format == MatrixFormat::tf32) {
    BENCHD_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
  } else if constexpr (format == MatrixFormat::bf16) {
    BENCHD_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  } else if constexpr (format == MatrixFormat::fp8) {
    BENCHD_MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f");
  } else if constexpr (format == MatrixFormat::fp16 && compiled_generation >= 80) {
    BENCHD_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
  } else if constexpr (format == MatrixFormat::fp16) {
#pragma unroll
    for (const bool is_x : {true, false}) {
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
          : "r"(is_x ? upper.x : upper.y), "r"(is_x ? lower.x : lower.y), "r"(is_x ? b.x : b.y));
    }
  } else if constexpr (compiled_generation >= 80) {
    BENCHD_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
  } else {
#pragma unroll
    for (unsigned step = 0; step < 4; ++step) {
      const unsigned i = step % 2 * 2;
      const uint2 a = i == 0 ? upper : lower;
      asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+r"(sums[i]), "+r"(sums[i + 1])
                   : "r"(step < 2 ? a.x : a.y), "r"(step < 2 ? b.x : b.y));
    }
  }
}

#undef BENCHD_MMA

// Hopper's wgmma, for files that are compiled as 90a. A warpgroup, which is four warps, multiplies
// 64 rows of A by up to 256 of B. Warp w holds rows 16 w and on, as tiles side by side.

inline constexpr unsigned warpgroup_size = 128;
inline constexpr unsigned wgmma_rows = 64;
// For operands that stay on the chip, this is wide enough.
inline constexpr unsigned wgmma_columns = 128;
inline constexpr unsigned wgmma_tiles = wgmma_columns / tile_columns;

// An operand in shared memory has rows of four slices, and is aligned to eight rows.
inline constexpr unsigned shared_row_bytes = 4 * slice_bytes;
inline constexpr unsigned shared_alignment = 8 * shared_row_bytes;

// Where such an operand keeps its 16 bytes number `piece`, counted row by row. It is the copy
// engine's 128-byte swizzle.
__device__ inline unsigned swizzled(unsigned piece) { return piece ^ (piece / 8 % 8); }

// Each thread calls it after its stores to an operand, and before the barrier that follows them.
__device__ inline void publish_to_wgmma() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

__device__ inline std::uint64_t describe_slice(const void* operand, unsigned slice) {
  constexpr std::uint64_t swizzle_128 = std::uint64_t{1} << 62;
  constexpr std::uint64_t strides = std::uint64_t{shared_alignment / 16} << 32 | 1 << 16;
  return swizzle_128 | strides |
         ((shared_address(operand) & 0x3ffff) / 16 + slice * (slice_bytes / 16));
}

// The same for a B of 16 bits that lies transposed, in squares of 64 x 64 one after another.
__device__ inline std::uint64_t describe_transposed_slice(const void* operand, unsigned slice) {
  constexpr std::uint64_t next_square = 64 * shared_row_bytes / 16;
  return describe_slice(operand, 0) + ((next_square - 1) << 16) + slice * shared_row_bytes;
}

// A lane's part of one slice of the warp's 16 rows of A, for wgmma to read from registers.
__device__ inline uint4 load_wgmma_fragment(const void* first_row, unsigned row_bytes) {
  const auto* words = static_cast<const unsigned*>(first_row) + threadIdx.x % 4;
  const unsigned upper = sum_row(0) * row_bytes / 4;
  const unsigned lower = sum_row(2) * row_bytes / 4;
  return {words[upper], words[lower], words[upper + 4], words[lower + 4]};
}

// A group of instructions, from its beginning to its end, runs on its own. Until it has been
// awaited, nothing else may touch its sums.
__device__ inline void begin_wgmma() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void end_wgmma() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// All groups but the `pending` latest.
template <int pending = 0, typename Sum, unsigned tiles>
__device__ void await_wgmma(Sum (&sums)[tiles][4]) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
  // Or the compiler could read them before the wait.
#pragma unroll
  for (unsigned i = 0; i < 4 * tiles; ++i) {
    if constexpr (std::is_integral_v<Sum>) {
      asm volatile("" : "+r"(sums[i / 4][i % 4])::"memory");
    } else {
      asm volatile("" : "+f"(sums[i / 4][i % 4])::"memory");
    }
  }
}

// The instruction names each of its sums, and numbers its other operands after them.
#define BENCHD_TILE(sum, t) sum(sums[t][0]), sum(sums[t][1]), sum(sums[t][2]), sum(sums[t][3])
#define BENCHD_PAIR(sum, t) BENCHD_TILE(sum, t), BENCHD_TILE(sum, t + 1)
#define BENCHD_TILES_64(sum, t) \
  BENCHD_PAIR(sum, t), BENCHD_PAIR(sum, t + 2), BENCHD_PAIR(sum, t + 4), BENCHD_PAIR(sum, t + 6)
#define BENCHD_TILES_128(sum, t) BENCHD_TILES_64(sum, t), BENCHD_TILES_64(sum, t + 8)
#define BENCHD_TILES_192(sum, t) BENCHD_TILES_128(sum, t), BENCHD_TILES_64(sum, t + 16)
#define BENCHD_TILES_256(sum, t) BENCHD_TILES_128(sum, t), BENCHD_TILES_128(sum, t + 16)
#define BENCHD_SUMS_64                                                                         \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define BENCHD_SUMS_128                                                                          \
  BENCHD_SUMS_64                                                                                 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, " \
  "%50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define BENCHD_SUMS_192                                                                          \
  BENCHD_SUMS_128                                                                                \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, " \
  "%82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define BENCHD_SUMS_256                                                                        \
  BENCHD_SUMS_192                                                                              \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, "   \
  "%111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, " \
  "%126, %127"
#define BENCHD_WGMMA_IN(n, k_and_types, sum, adds_text, operands)                                \
  asm volatile("{ .reg .pred adds; setp.ne.b32 adds, " adds_text                                 \
               ", 0; "                                                                           \
               "wgmma.mma_async.sync.aligned.m64n" #n k_and_types " {" BENCHD_SUMS_##n           \
               "}, " operands "; }"                                                              \
               : BENCHD_TILES_##n(sum, 0)                                                        \
               : "r"(int{adds}), "l"(b), "n"(int{is_b_transposed}), "l"(described), "r"(held.x), \
                 "r"(held.y), "r"(held.z), "r"(held.w))
// The ones say that nothing is negated.
#define BENCHD_WGMMA_ON(n, adds_text, a_and_b, transposes)                                         \
  if constexpr (format == MatrixFormat::tf32) {                                                    \
    BENCHD_WGMMA_IN(n, "k8.f32.tf32.tf32", "+f", adds_text, a_and_b ", adds, 1, 1");               \
  } else if constexpr (format == MatrixFormat::fp16) {                                             \
    BENCHD_WGMMA_IN(n, "k16.f32.f16.f16", "+f", adds_text, a_and_b ", adds, 1, 1, " transposes);   \
  } else if constexpr (format == MatrixFormat::bf16) {                                             \
    BENCHD_WGMMA_IN(n, "k16.f32.bf16.bf16", "+f", adds_text, a_and_b ", adds, 1, 1, " transposes); \
  } else if constexpr (format == MatrixFormat::fp8) {                                              \
    BENCHD_WGMMA_IN(n, "k32.f32.e4m3.e4m3", "+f", adds_text, a_and_b ", adds, 1, 1");              \
  } else {                                                                                         \
    BENCHD_WGMMA_IN(n, "k32.s32.s8.s8", "+r", adds_text, a_and_b ", adds");                        \
  }
#define BENCHD_WGMMA(n, adds_text, b_text, transposed_text, described_text, held_text) \
  if constexpr (tiles * tile_columns == n && std::is_same_v<A, uint4>) {               \
    BENCHD_WGMMA_ON(n, adds_text, held_text ", " b_text, transposed_text)              \
  } else if constexpr (tiles * tile_columns == n) {                                    \
    BENCHD_WGMMA_ON(n, adds_text, described_text ", " b_text, "0, " transposed_text)   \
  }

// `b` describes a slice; `a` does too, or is a fragment. Unless it `adds`, it overwrites the sums.
template <MatrixFormat format, bool is_b_transposed = false, typename A, unsigned tiles>
__device__ void wgmma(MatrixSum<format> (&sums)[tiles][4], A a, std::uint64_t b, bool adds) {
  static_assert(format != MatrixFormat::fp64 && tiles % 8 == 0 && tiles <= 32);
  std::uint64_t described = 0;
  uint4 held{};
  if constexpr (std::is_same_v<A, uint4>) {
    held = a;
  } else {
    described = a;
  }
  BENCHD_WGMMA(64, "%32", "%33", "%34", "%35", "{%36, %37, %38, %39}")
  BENCHD_WGMMA(128, "%64", "%65", "%66", "%67", "{%68, %69, %70, %71}")
  BENCHD_WGMMA(192, "%96", "%97", "%98", "%99", "{%100, %101, %102, %103}")
  BENCHD_WGMMA(256, "%128", "%129", "%130", "%131", "{%132, %133, %134, %135}")
}

#undef BENCHD_WGMMA
#undef BENCHD_WGMMA_ON
#undef BENCHD_WGMMA_IN
#undef BENCHD_SUMS_256
#undef BENCHD_SUMS_192
#undef BENCHD_SUMS_128
#undef BENCHD_SUMS_64
#undef BENCHD_TILES_256
#undef BENCHD_TILES_192
#undef BENCHD_TILES_128
#undef BENCHD_TILES_64
#undef BENCHD_PAIR
#undef BENCHD_TILE

}  // namespace benchd::cuda
