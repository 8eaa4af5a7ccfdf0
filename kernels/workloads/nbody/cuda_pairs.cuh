// Each pair once. A warp holds a tile of bodies i in registers, `Bodies` to a lane, and works
// through chunks of bodies j, one to a lane. In each of a chunk's rounds every lane meets a
// different j, and passes that body's sum on to the lane that meets it next. The rounds of the
// triangle j > i are dealt evenly to just as many warps as the GPU holds at once.
//
// A pair takes 17 instructions and a round 4 more, and the banks of the register file bound their
// rate. Sums meet in global memory through atomics, so their order, and with it the last bit,
// varies from run to run.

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

// A quad is loaded into consecutive registers, whose banks alternate. Partners are kept with their
// neighbouring parts exchanged, so that the two sides of a subtraction come from different banks.
template <typename Real>
__device__ Quad<Real> exchanged(const Quad<Real>& q) {
  return {q.y, q.x, q.w, q.z};
}

// Work is dealt in so many rounds, which are unrolled. More would overflow the instruction cache.
inline constexpr unsigned rounds_at_once = 4;

template <typename Real, unsigned Lanes, int Bodies>
struct WarpTile {
  Quad<Real> own[Bodies];
  Triple<Real> sum[Bodies];

  // `partners[round]` is the body that this lane meets in that round. Returns the sum for the body
  // that it would meet next. A chunk within the tile meets itself both ways round, so its recoil is
  // not wanted, and the lane's body number `self` must not pull itself.
  template <bool WithinTile>
  __device__ Triple<Real> meet(const Quad<Real>* partners, unsigned begin, unsigned end,
                               Real softening_squared, int self) {
    constexpr unsigned unrolled = WithinTile ? 2 : rounds_at_once;
    const unsigned next_lane = (threadIdx.x + 1) % Lanes;
    Triple<Real> recoil{};
#pragma unroll 1
    for (unsigned round = begin; round < end; round += unrolled) {
#pragma unroll
      for (unsigned u = 0; u < unrolled; ++u) {
        const Quad<Real> partner = partners[round + u];
        const Quad<Real> other = exchanged(partner);
#pragma unroll
        for (int k = 0; k < Bodies; ++k) {
          const Triple<Real> r{other.x - own[k].x, other.y - own[k].y, other.z - own[k].z};
          // A body's offset from itself is zero, so any finite distance gives it no pull.
          const Real floor =
              WithinTile && u == 0 && round == 0 && k == self ? Real{1} : softening_squared;
          const Real cube = inverse_cube(fma(r.z, r.z, fma(r.y, r.y, fma(r.x, r.x, floor))));
          const Real pull = cube * other.w;
          const Real push = -cube * own[k].w;
          sum[k] = {fma(pull, r.x, sum[k].x), fma(pull, r.y, sum[k].y), fma(pull, r.z, sum[k].z)};
          if constexpr (!WithinTile) {
            recoil = {fma(push, r.x, recoil.x), fma(push, r.y, recoil.y), fma(push, r.z, recoil.z)};
          }
        }
        if constexpr (!WithinTile) {
          recoil = {cuda::from_lane(recoil.x, next_lane), cuda::from_lane(recoil.y, next_lane),
                    cuda::from_lane(recoil.z, next_lane)};
        }
      }
    }
    return recoil;
  }
};

// A warp's share of the rounds. There is one block on each multiprocessor.
template <typename Real, unsigned Lanes>
class PairShare {
 public:
  // As many as an NVIDIA multiprocessor's 64 K registers hold, at 128 registers a thread in fp32
  // and 255 in fp64. 16 warps of 64 would spill.
  static constexpr unsigned warps = sizeof(Real) == sizeof(float) && Lanes == 32 ? 16 : 8;
  static constexpr unsigned threads = warps * Lanes;

  __device__ explicit PairShare(unsigned count)
      : warp_(cuda::from_lane(threadIdx.x / Lanes, 0)),
        last_tile_((count - 1) / cuda_padding),
        last_chunks_((count - 1) % cuda_padding / Lanes + 1) {
    // Every fourth warp has the same scheduler, whose shares then add up evenly.
    const unsigned place = blockIdx.x * warps + warp_ % 4 * (warps / 4) + warp_ / 4;
    const std::size_t begin = start_of(place);
    rounds_ = start_of(place + 1) - begin;
    first_row_ = row_of(begin);
    first_round_ = static_cast<unsigned>(begin - rounds_before(first_row_));
    common_row_ = row_of(start_of(blockIdx.x * warps + warps / 2));
  }

  // Every thread of the block must call it.
  __device__ void add_pulls(const CudaSources<Real>& sources, Real* acceleration) const {
    // A warp's chunk, and at the end its sums.
    __shared__ union {
      Quad<Real> chunk[2 * Lanes];
      Real sums[3 * cuda_padding];
    } staged[warps];
    const unsigned lane = threadIdx.x % Lanes;

    WarpTile<Real, Lanes, bodies> tile{};
    std::size_t remaining = rounds_;
    for (unsigned row = first_row_, round = first_round_; remaining > 0; ++row, round = 0) {
      const unsigned first = (last_tile_ - row) * cuda_padding;
      const unsigned end = min(std::size_t{last_chunks_ + bodies * row} * Lanes, round + remaining);
      remaining -= end - round;
      add_row(tile, sources, acceleration, first, round, end, staged[warp_].chunk + lane);
      if (remaining > 0 || row != common_row_) {
#pragma unroll
        for (int k = 0; k < bodies; ++k) {
          add_atomically(acceleration + first + k * Lanes + lane, sources.padded_count,
                         tile.sum[k]);
          tile.sum[k] = {};
        }
      }
    }

    // Most of a block's warps end in one tile, whose atomics would queue up.
    cuda::sync_warp();
#pragma unroll
    for (int k = 0; k < bodies; ++k) {
      Real* sums = staged[warp_].sums + k * Lanes + lane;
      sums[0] = tile.sum[k].x;
      sums[cuda_padding] = tile.sum[k].y;
      sums[2 * cuda_padding] = tile.sum[k].z;
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < 3 * cuda_padding; i += threads) {
      Real sum = 0;
#pragma unroll
      for (unsigned warp = 0; warp < warps; ++warp) {
        sum += staged[warp].sums[i];
      }
      atomicAdd(acceleration + std::size_t{i / cuda_padding} * sources.padded_count +
                    (last_tile_ - common_row_) * cuda_padding + i % cuda_padding,
                sum);
    }
  }

 private:
  static constexpr int bodies = cuda_padding / Lanes;

  // A tile meets the chunks from its own first one to the last that holds a body. These rows are
  // counted from the last tile's, the shortest.
  __device__ std::size_t rounds_before(std::size_t row) const {
    return (row * last_chunks_ + bodies * (row * (row - 1) / 2)) * Lanes;
  }

  __device__ unsigned row_of(std::size_t round) const {
    auto row = static_cast<unsigned>(sqrtf(2.0F * static_cast<float>(round) / cuda_padding)) + 3;
    while (rounds_before(row) > round) {
      --row;
    }
    return row;
  }

  __device__ std::size_t start_of(unsigned place) const {
    return rounds_before(last_tile_ + 1) / rounds_at_once * place / (gridDim.x * warps) *
           rounds_at_once;
  }

  // Some rounds of the tile that begins at body `first`.
  __device__ static void add_row(WarpTile<Real, Lanes, bodies>& tile,
                                 const CudaSources<Real>& sources, Real* acceleration,
                                 unsigned first, unsigned round, unsigned end,
                                 Quad<Real>* partners) {
    const unsigned lane = threadIdx.x % Lanes;
#pragma unroll
    for (int k = 0; k < bodies; ++k) {
      tile.own[k] = sources.position[first + k * Lanes + lane];
    }
    Quad<Real> fetched = sources.position[first + round / Lanes * Lanes + lane];
    while (round < end) {
      const unsigned chunk = round / Lanes;
      const unsigned from = round % Lanes;
      const unsigned to = min(Lanes, end - chunk * Lanes);
      round = chunk * Lanes + to;
      // The chunk is stored twice, so that a lane's partners lie in a row.
      cuda::sync_warp();
      partners[0] = partners[Lanes] = exchanged(fetched);
      cuda::sync_warp();
      if (round < end) {
        fetched = sources.position[first + round + lane];
      }
      if (chunk < bodies) {
        tile.template meet<true>(partners, from, to, sources.softening_squared, chunk);
      } else {
        add_atomically(
            acceleration + first + chunk * Lanes + (lane + to) % Lanes, sources.padded_count,
            tile.template meet<false>(partners, from, to, sources.softening_squared, -1));
      }
    }
  }

  // The same in all lanes, as the shuffle tells the compiler.
  unsigned warp_;
  unsigned last_tile_;
  unsigned last_chunks_;
  std::size_t rounds_;
  unsigned first_row_;
  unsigned first_round_;
  unsigned common_row_;
};

template <typename Real, unsigned Lanes>
__global__ void __launch_bounds__((PairShare<Real, Lanes>::threads), 1)
    sum_pairs_once(CudaSources<Real> sources, unsigned count, Real* acceleration) {
  PairShare<Real, Lanes>(count).add_pulls(sources, acceleration);
}

}  // namespace benchd::nbody
