// Eight threads share a tile: each loads 16 bytes of every row, so a warp's load covers whole
// cache lines. A thread iterates several tiles together, and a block works through a short run of
// them, so that the hardware evens the load out between multiprocessors. A launch of several passes
// is one long run of visits that wraps round the buffer.
//
// Issue slots bound the arithmetic: an fp32 multiply-add takes one, as does every instruction of
// the loop around it, hence the long unrolled body.

#include <cuda_fp16.h>

#include "kernels/backends/cuda/warp.cuh"
#include "kernels/workloads/mixbench/cuda_kernels.h"

namespace benchd::mixbench {
namespace {

constexpr unsigned block_size = 256;
constexpr unsigned tiles_per_round = 2;
constexpr unsigned rounds = 4;
constexpr unsigned unrolled_iterations = 16;

constexpr unsigned threads_per_tile = row_bytes / sizeof(uint4);
constexpr unsigned tiles_abreast = block_size / threads_per_tile;
constexpr unsigned visits_per_block = tiles_abreast * tiles_per_round * rounds;

// They are arguments so that the compiler cannot merge iterations.
template <typename T>
struct Constants {
  T multiplier;
  T addend;
};

// The multiplier is unused. Given as {}, nvcc 13 drops it and moves a __half2 addend into its
// place.
template <typename Real>
Constants<Real> real_constants(Real addend) {
  return {addend, addend};
}

__device__ float iterate(float v, Constants<float> c) { return fmaf(v, v, c.addend); }
__device__ double iterate(double v, Constants<double> c) { return fma(v, v, c.addend); }
__device__ __half2 iterate(__half2 v, Constants<__half2> c) { return __hfma2(v, v, c.addend); }
__device__ unsigned iterate(unsigned v, Constants<unsigned> c) {
  return v * c.multiplier + c.addend;
}

template <typename T>
struct Chains {
  static constexpr unsigned lanes = sizeof(uint4) / sizeof(T);
  T values[tiles_per_round][tile_rows][lanes];

  template <unsigned count>
  __device__ void advance(Constants<T> constants) {
#pragma unroll
    for (unsigned iteration = 0; iteration < count; ++iteration) {
#pragma unroll
      for (unsigned i = 0; i < tiles_per_round * tile_rows * lanes; ++i) {
        T& value = values[i / lanes / tile_rows][i / lanes % tile_rows][i % lanes];
        value = iterate(value, constants);
      }
    }
  }

  // Does the iterations that the bits from `bit` down stand for.
  template <unsigned bit>
  __device__ void advance_by_bits(unsigned iterations, Constants<T> constants) {
    if constexpr (bit > 0) {
      if ((iterations & bit) != 0) {
        advance<bit>(constants);
      }
      advance_by_bits<bit / 2>(iterations, constants);
    }
  }

  __device__ unsigned checksum(unsigned tile) const {
    const auto& rows = values[tile];
    T sums[lanes];
#pragma unroll
    for (unsigned lane = 0; lane < lanes; ++lane) {
      sums[lane] = (rows[0][lane] + rows[1][lane]) + (rows[2][lane] + rows[3][lane]);
    }
    uint4 words;
    memcpy(&words, sums, sizeof(words));
    return words.x + words.y + words.z + words.w;
  }
};

template <unsigned warp_size, typename T>
__global__ void __launch_bounds__(block_size)
    mix(const uint4* __restrict__ buffer, Traversal traversal, Constants<T> constants,
        unsigned* __restrict__ partials) {
  const unsigned visits = traversal.tiles * traversal.passes;
  const unsigned step = tiles_abreast % traversal.tiles;
  unsigned visit = blockIdx.x * visits_per_block + threadIdx.x / threads_per_tile;
  unsigned tile = visit % traversal.tiles;
  buffer += threadIdx.x % threads_per_tile;

  unsigned checksum = 0;
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) {
    Chains<T> chains;
#pragma unroll
    for (unsigned i = 0; i < tiles_per_round; ++i) {
#pragma unroll
      for (unsigned row = 0; row < tile_rows; ++row) {
        const uint4 loaded =
            __ldg(buffer + (std::size_t{tile} * tile_rows + row) * threads_per_tile);
        memcpy(chains.values[i][row], &loaded, sizeof(loaded));
      }
      tile = min(tile + step, tile + step - traversal.tiles);  // unsigned, so this wraps round
    }
#pragma unroll 1
    for (unsigned left = traversal.iterations / unrolled_iterations; left > 0; --left) {
      chains.template advance<unrolled_iterations>(constants);
    }
    chains.template advance_by_bits<unrolled_iterations / 2>(traversal.iterations, constants);
#pragma unroll
    for (unsigned i = 0; i < tiles_per_round; ++i, visit += tiles_abreast) {
      checksum += visit < visits ? chains.checksum(i) : 0;
    }
  }

#pragma unroll
  for (unsigned distance = warp_size / 2; distance > 0; distance /= 2) {
    checksum += cuda::from_lane_above(checksum, distance);
  }
  if (threadIdx.x % warp_size == 0) {
    partials[(std::size_t{blockIdx.x} * block_size + threadIdx.x) / warp_size] = checksum;
  }
}

unsigned block_count(const Traversal& traversal) {
  return (traversal.tiles * traversal.passes + visits_per_block - 1) / visits_per_block;
}

}  // namespace

std::size_t cuda_partial_count(const Traversal& traversal, unsigned warp_size) {
  return std::size_t{block_count(traversal)} * (block_size / warp_size);
}

void launch_cuda_mix(Precision precision, const void* tiles, const Traversal& traversal,
                     unsigned warp_size, std::uint32_t* partials) {
  const auto launch = [&](auto constants) {
    cuda::with_warp_size(warp_size, [&](auto lanes) {
      mix<decltype(lanes)::value><<<block_count(traversal), block_size>>>(
          static_cast<const uint4*>(tiles), traversal, constants, partials);
    });
  };
  switch (precision) {
    case Precision::fp8:
    case Precision::int8:
    case Precision::bf16:
    case Precision::tf32:  // not offered
      break;
    case Precision::fp16:
      return launch(real_constants(__float2half2_rn(real_addend)));
    case Precision::fp32:
      return launch(real_constants<float>(real_addend));
    case Precision::fp64:
      return launch(real_constants<double>(real_addend));
    case Precision::int32:
      return launch(Constants<unsigned>{integer_multiplier, integer_addend});
  }
}

}  // namespace benchd::mixbench
