// Each pair once. A warp holds a tile of bodies i in registers, `Bodies` to a lane, and works
// through chunks of 32 bodies j. In each of a chunk's 32 rounds every lane meets a different j, and
// passes that body's sum on to the lane that meets it next. The chunks of the triangle j > i are
// dealt evenly to just as many warps as the GPU holds at once.
//
// A pair takes 17 instructions and a round 4 more, which bounds it. Sums meet in global memory
// through atomics, so their order, and with it the last bit, varies from run to run.

#pragma once

#include "kernels/nbody/cuda_kernels.h"

namespace benchd::nbody {

inline constexpr unsigned warp_size = 32;

template <typename Real>
struct Triple {
  Real x;
  Real y;
  Real z;
};

// rsqrtf() spends three more instructions on subnormal arguments, whose cubes overflow anyway.
__device__ inline float inverse_cube(float r2) {
  float y;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(r2));
  return y * y * y;
}

// The estimate has 20 bits, so two terms of the series for (1 - e)^-1.5 give all 53.
__device__ inline double inverse_cube(double r2) {
  double y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(r2));
  const double y2 = y * y;
  const double y3 = y2 * y;
  const double e = fma(-r2, y2, 1.0);
  return fma(y3 * e, fma(e, 1.875, 1.5), y3);
}

template <typename Real>
__device__ void add_atomically(Real* components, std::size_t stride, const Triple<Real>& value) {
  atomicAdd(components, value.x);
  atomicAdd(components + stride, value.y);
  atomicAdd(components + 2 * stride, value.z);
}

template <typename Real, int Bodies, int Unroll>
struct WarpTile {
  Quad<Real> own[Bodies];
  Triple<Real> sum[Bodies];

  // `partners[round]` is the body that this lane meets in that round. Returns the sum for the
  // body that it met first. A chunk within the tile meets itself both ways round, so its recoil is
  // not wanted, and the lane's body number `self` must not pull itself.
  template <bool WithinTile>
  __device__ Triple<Real> meet(const Quad<Real>* partners, Real softening_squared, int self) {
    const unsigned next_lane = (threadIdx.x + 1) % warp_size;
    Triple<Real> recoil{};
#pragma unroll Unroll
    for (int round = 0; round < warp_size; ++round) {
      const Quad<Real> other = partners[round];
#pragma unroll
      for (int k = 0; k < Bodies; ++k) {
        const Triple<Real> r{other.x - own[k].x, other.y - own[k].y, other.z - own[k].z};
        // A body's offset from itself is zero, so any finite distance gives it no pull.
        const Real floor = WithinTile && round == 0 && k == self ? Real{1} : softening_squared;
        const Real cube = inverse_cube(fma(r.z, r.z, fma(r.y, r.y, fma(r.x, r.x, floor))));
        const Real pull = cube * other.w;
        sum[k] = {fma(pull, r.x, sum[k].x), fma(pull, r.y, sum[k].y), fma(pull, r.z, sum[k].z)};
        if constexpr (!WithinTile) {
          const Real push = -cube * own[k].w;
          recoil = {fma(push, r.x, recoil.x), fma(push, r.y, recoil.y), fma(push, r.z, recoil.z)};
        }
      }
      if constexpr (!WithinTile) {
        recoil = {__shfl_sync(~0U, recoil.x, next_lane), __shfl_sync(~0U, recoil.y, next_lane),
                  __shfl_sync(~0U, recoil.z, next_lane)};
      }
    }
    return recoil;
  }
};

// Tile t meets the chunks from its own first one to the end. Counting from the last tile, the
// shortest row, the first k rows hold Bodies k (k + 1) / 2 chunks.
template <int Bodies>
__device__ std::size_t chunks_in_last_rows(std::size_t rows) {
  return Bodies * (rows * (rows + 1) / 2);
}

template <int Bodies>
__device__ unsigned whole_rows_before(std::size_t chunk) {
  auto rows = static_cast<unsigned>(sqrtf(2.0F * static_cast<float>(chunk) / Bodies)) + 2;
  while (chunks_in_last_rows<Bodies>(rows) > chunk) {
    --rows;
  }
  return rows;
}

template <typename Real, int Bodies, int Warps, int Unroll>
__global__ void __launch_bounds__(Warps* warp_size, 1)
    sum_pairs_once(CudaSources<Real> sources, Real* acceleration, std::size_t chunks_per_warp,
                   unsigned longer_warps) {
  // Each chunk is stored twice, so that a lane's partners lie in a row.
  __shared__ Quad<Real> chunks[Warps][2 * warp_size];
  const unsigned lane = threadIdx.x % warp_size;
  Quad<Real>* partners = chunks[threadIdx.x / warp_size] + lane;
  const unsigned tiles = sources.padded_count / (Bodies * warp_size);

  const unsigned warp = threadIdx.x / warp_size * gridDim.x + blockIdx.x;
  const std::size_t begin = warp * chunks_per_warp + min(warp, longer_warps);
  std::size_t remaining = chunks_per_warp + (warp < longer_warps ? 1 : 0);
  unsigned row = whole_rows_before<Bodies>(begin);
  auto chunk = static_cast<unsigned>(begin - chunks_in_last_rows<Bodies>(row));

  for (; remaining > 0; ++row, chunk = 0) {
    const unsigned first = (tiles - 1 - row) * Bodies * warp_size + lane;
    const unsigned end = min(std::size_t{Bodies} * (row + 1), chunk + remaining);
    remaining -= end - chunk;

    WarpTile<Real, Bodies, Unroll> tile{};
#pragma unroll
    for (int k = 0; k < Bodies; ++k) {
      tile.own[k] = sources.position[first + k * warp_size];
    }
    Quad<Real> fetched = sources.position[first + chunk * warp_size];
    for (; chunk < end; ++chunk) {
      const unsigned j = first + chunk * warp_size;
      __syncwarp();
      partners[0] = partners[warp_size] = fetched;
      __syncwarp();
      if (chunk + 1 < end) {
        fetched = sources.position[j + warp_size];
      }
      if (chunk < Bodies) {
        tile.template meet<true>(partners, sources.softening_squared, chunk);
      } else {
        add_atomically(acceleration + j, sources.padded_count,
                       tile.template meet<false>(partners, sources.softening_squared, -1));
      }
    }
#pragma unroll
    for (int k = 0; k < Bodies; ++k) {
      add_atomically(acceleration + first + k * warp_size, sources.padded_count, tile.sum[k]);
    }
  }
}

// One block of `Warps` warps on each multiprocessor.
template <typename Real, int Bodies, int Warps, int Unroll>
void launch_pairs_once(const CudaSources<Real>& sources, Real* acceleration,
                       unsigned multiprocessors) {
  const std::size_t tiles = sources.padded_count / (Bodies * warp_size);
  const std::size_t chunks = Bodies * (tiles * (tiles + 1) / 2);
  const unsigned warps = Warps * multiprocessors;
  sum_pairs_once<Real, Bodies, Warps, Unroll><<<multiprocessors, Warps * warp_size>>>(
      sources, acceleration, chunks / warps, chunks % warps);
}

}  // namespace benchd::nbody
