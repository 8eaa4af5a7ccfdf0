// Each pair once. A warp holds a tile of bodies i in registers, `Bodies` to a lane, and works
// through chunks of bodies j, one to a lane. In each of a chunk's rounds every lane meets a
// different j, and passes that body's sum on to the lane that meets it next. The chunks of the
// triangle j > i are dealt evenly to just as many warps as the GPU holds at once.
//
// A pair takes 17 instructions and a round 4 more, which bounds it. Sums meet in global memory
// through atomics, so their order, and with it the last bit, varies from run to run.

#pragma once

#include "kernels/backends/cuda/warp.cuh"
#include "kernels/workloads/nbody/cuda_kernels.h"

namespace benchd::nbody {

template <typename Real>
struct Triple {
  Real x;
  Real y;
  Real z;
};

// The hardware's own estimates. rsqrtf() spends three more instructions on subnormal arguments,
// whose cubes overflow anyway.
#ifdef __HIP__
__device__ inline float rough_inverse_root(float r2) { return __builtin_amdgcn_rsqf(r2); }
__device__ inline double rough_inverse_root(double r2) { return __builtin_amdgcn_rsq(r2); }
#else
__device__ inline float rough_inverse_root(float r2) {
  float y;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(r2));
  return y;
}
__device__ inline double rough_inverse_root(double r2) {
  double y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(r2));
  return y;
}
#endif

__device__ inline float inverse_cube(float r2) {
  const float y = rough_inverse_root(r2);
  return y * y * y;
}

// The estimate has 20 bits or more, so two terms of the series for (1 - e)^-1.5 give all 53.
__device__ inline double inverse_cube(double r2) {
  const double y = rough_inverse_root(r2);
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

template <typename Real, unsigned Lanes, int Bodies, int Unroll>
struct WarpTile {
  Quad<Real> own[Bodies];
  Triple<Real> sum[Bodies];

  // `partners[round]` is the body that this lane meets in that round. Returns the sum for the
  // body that it met first. A chunk within the tile meets itself both ways round, so its recoil is
  // not wanted, and the lane's body number `self` must not pull itself.
  template <bool WithinTile>
  __device__ Triple<Real> meet(const Quad<Real>* partners, Real softening_squared, int self) {
    const unsigned next_lane = (threadIdx.x + 1) % Lanes;
    Triple<Real> recoil{};
#pragma unroll Unroll
    for (unsigned round = 0; round < Lanes; ++round) {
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
        recoil = {cuda::from_lane(recoil.x, next_lane), cuda::from_lane(recoil.y, next_lane),
                  cuda::from_lane(recoil.z, next_lane)};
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

template <typename Real, unsigned Lanes, int Bodies, int Warps, int Unroll>
__global__ void __launch_bounds__(Warps* Lanes, 1)
    sum_pairs_once(CudaSources<Real> sources, Real* acceleration, std::size_t chunks_per_warp,
                   unsigned longer_warps) {
  // Each chunk is stored twice, so that a lane's partners lie in a row.
  __shared__ Quad<Real> chunks[Warps][2 * Lanes];
  const unsigned lane = threadIdx.x % Lanes;
  Quad<Real>* partners = chunks[threadIdx.x / Lanes] + lane;
  const unsigned tiles = sources.padded_count / (Bodies * Lanes);

  const unsigned warp = threadIdx.x / Lanes * gridDim.x + blockIdx.x;
  const std::size_t begin = warp * chunks_per_warp + min(warp, longer_warps);
  std::size_t remaining = chunks_per_warp + (warp < longer_warps ? 1 : 0);
  unsigned row = whole_rows_before<Bodies>(begin);
  auto chunk = static_cast<unsigned>(begin - chunks_in_last_rows<Bodies>(row));

  for (; remaining > 0; ++row, chunk = 0) {
    const unsigned first = (tiles - 1 - row) * Bodies * Lanes + lane;
    const unsigned end = min(std::size_t{Bodies} * (row + 1), chunk + remaining);
    remaining -= end - chunk;

    WarpTile<Real, Lanes, Bodies, Unroll> tile{};
#pragma unroll
    for (int k = 0; k < Bodies; ++k) {
      tile.own[k] = sources.position[first + k * Lanes];
    }
    Quad<Real> fetched = sources.position[first + chunk * Lanes];
    for (; chunk < end; ++chunk) {
      const unsigned j = first + chunk * Lanes;
      cuda::sync_warp();
      partners[0] = partners[Lanes] = fetched;
      cuda::sync_warp();
      if (chunk + 1 < end) {
        fetched = sources.position[j + Lanes];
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
      add_atomically(acceleration + first + k * Lanes, sources.padded_count, tile.sum[k]);
    }
  }
}

// One block of `Warps` warps on each multiprocessor.
template <typename Real, unsigned Lanes, int Bodies, int Warps, int Unroll>
void launch_pairs_once(const CudaSources<Real>& sources, Real* acceleration,
                       unsigned multiprocessors) {
  const std::size_t tiles = sources.padded_count / (Bodies * Lanes);
  const std::size_t chunks = Bodies * (tiles * (tiles + 1) / 2);
  const unsigned warps = Warps * multiprocessors;
  sum_pairs_once<Real, Lanes, Bodies, Warps, Unroll>
      <<<multiprocessors, Warps * Lanes>>>(sources, acceleration, chunks / warps, chunks % warps);
}

}  // namespace benchd::nbody
