// The products for every generation. Their rows are padded, so that a warp's reads of shared memory
// fall into different banks.

#include <type_traits>
#include <utility>

#include "kernels/workloads/burn/cuda_block.cuh"

namespace benchd::burn {
namespace {

template <unsigned padding>
struct Padded {
  static constexpr unsigned pitch = row_pieces + padding;

  __device__ static void store(uint4* shared, unsigned piece, uint4 value) {
    shared[piece / row_pieces * pitch + piece % row_pieces] = value;
  }
};

// A warp takes 16 rows, four at a time, and a thread four columns.
template <Unit unit>
struct VectorProduct : Padded<1> {
  static constexpr bool exists = unit != Unit::bf16 || cuda::compiled_generation >= 80;
  static constexpr bool has_pairs = unit == Unit::fp16 || unit == Unit::bf16;
  using Number = std::conditional_t<
      unit == Unit::fp64, double,
      std::conditional_t<has_pairs || unit == Unit::int32, std::uint32_t, float>>;

  struct alignas(16) Piece {
    Number numbers[sizeof(uint4) / sizeof(Number)];
  };

  __device__ static void add_term(Number a, Number b, Number& sum) {
    if constexpr (unit == Unit::fp16) {
      asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    } else if constexpr (unit == Unit::bf16) {
      asm("fma.rn.bf16x2 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    } else if constexpr (unit == Unit::special) {
      const float x = a * b;
      sum += __fdividef(__sinf(x), __expf(x)) + __log2f(rsqrtf(fabsf(x) + 1));
    } else {
      sum += a * b;
    }
  }

  // The two halves of a pair are added as fp32.
  __device__ static Number total_of(Number sum) {
    if constexpr (unit == Unit::fp16) {
      float low = 0;
      float high = 0;
      asm("{ .reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h; }"
          : "=f"(low), "=f"(high)
          : "r"(sum));
      return __float_as_uint(low + high);
    } else if constexpr (unit == Unit::bf16) {
      return __float_as_uint(__uint_as_float(sum << 16) + __uint_as_float(sum & 0xffff0000));
    } else {
      return sum;
    }
  }

  __device__ static void multiply(const uint4* a, const uint4* b, Fingerprint& fingerprint) {
    constexpr unsigned passes = has_pairs || unit == Unit::special ? 1 : usual_passes;
    const auto* columns = reinterpret_cast<const Piece*>(b) + threadIdx.x % 32 * pitch;
#pragma unroll 1
    for (unsigned row = 0; row < 16; row += 4) {
      const auto* rows = reinterpret_cast<const Piece*>(a) + (threadIdx.x / 32 * 16 + row) * pitch;
      Number sums[4][4] = {};
#pragma unroll 1
      for (unsigned step = 0; step < passes * row_pieces; ++step) {
#pragma unroll
        for (unsigned i = 0; i < 16; ++i) {
          const Piece x = rows[i / 4 * pitch + step % row_pieces];
          const Piece y = columns[i % 4 * 32 * pitch + step % row_pieces];
#pragma unroll
          for (unsigned k = 0; k < sizeof(Piece) / sizeof(Number); ++k) {
            add_term(x.numbers[k], y.numbers[k], sums[i / 4][i % 4]);
          }
        }
      }
#pragma unroll
      for (unsigned i = 0; i < 16; ++i) {
        sums[i / 4][i % 4] = total_of(sums[i / 4][i % 4]);
      }
      fingerprint.add(sums);
    }
  }
};

// A warp takes all 64 rows and 32 columns: 4 x 4 tiles.
template <MatrixFormat format>
struct WarpProduct : Padded<2> {
  static constexpr bool exists = cuda::has_mma<format>;

  __device__ static void multiply(const uint4* a, const uint4* b, Fingerprint& fingerprint) {
    constexpr unsigned slices = row_bytes / cuda::slice_bytes;
    MatrixSum<format> sums[16][4] = {};
#pragma unroll 1
    for (unsigned step = 0; step < usual_passes * slices; ++step) {
      uint2 fragments[12];
#pragma unroll
      for (unsigned i = 0; i < 12; ++i) {
        const uint4* rows =
            i < 8 ? a + 8 * i * pitch : b + (threadIdx.x / 32 * 4 + i % 4) * 8 * pitch;
        fragments[i] = cuda::load_fragment(rows + step % slices * 2, pitch * sizeof(uint4));
      }
#pragma unroll
      for (unsigned i = 0; i < 16; ++i) {
        cuda::mma<format>(sums[i], fragments[i / 4 * 2], fragments[i / 4 * 2 + 1],
                          fragments[8 + i % 4]);
      }
    }
    fingerprint.add(sums);
  }
};

template <Unit unit>
const void* kernel_of() {
  if constexpr (unit >= Unit::matrix_fp64) {
    return reinterpret_cast<const void*>(burn_block<unit, WarpProduct<matrix_format_of<unit>>>);
  } else {
    return reinterpret_cast<const void*>(burn_block<unit, VectorProduct<unit>>);
  }
}

template <std::size_t... units>
const void* choose_kernel(Unit unit, std::index_sequence<units...> /*all*/) {
  return std::array{kernel_of<static_cast<Unit>(units)>()...}.at(static_cast<std::size_t>(unit));
}

}  // namespace

const void* portable_kernel(Unit unit) {
  return choose_kernel(unit, std::make_index_sequence<unit_count>());
}

}  // namespace benchd::burn
