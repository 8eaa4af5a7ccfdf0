// Moving bodies on, and a whole step in one launch for so few bodies that launching bounds it.

#pragma once

#include "kernels/workloads/nbody/cuda_pairs.cuh"

namespace benchd::nbody {

// Completes body i's step, at whose end it is at `x` and has acceleration `a`, and begins the next.
template <typename Real>
__device__ void advance_body(const CudaState<Real>& state, unsigned i, const Quad<Real>& x,
                             const Quad<Real>& old_v, const Quad<Real>& old_a, const Quad<Real>& a,
                             Real kick, Real dt) {
  const Quad<Real> v{old_v.x + kick * (old_a.x + a.x), old_v.y + kick * (old_a.y + a.y),
                     old_v.z + kick * (old_a.z + a.z), 0};
  state.position[i] = x;
  state.velocity[i] = v;
  state.acceleration[i] = a;
  state.coming_position[i] = {x.x + dt * (v.x + dt / 2 * a.x), x.y + dt * (v.y + dt / 2 * a.y),
                              x.z + dt * (v.z + dt / 2 * a.z), x.w};
}

#ifndef __HIP__

// Each block copies all positions to shared memory, and sums the pulls on 16 bodies. A warp has two
// of them, so that pairs of lanes read the same source, which halves the time of a load.
struct WholeStep {
  static constexpr unsigned most_bodies = 2048;
  static constexpr unsigned bodies_per_block = 16;
  static constexpr unsigned lanes_per_body = 16;
  static constexpr unsigned summing_threads = bodies_per_block * lanes_per_body;
  // One more warp waits for the other blocks meanwhile.
  static constexpr unsigned threads = summing_threads + 32;
};

// Returns when every block has called it. `arrivals` counts on from one launch to the next.
__device__ inline void await_all_blocks(unsigned long long* arrivals) {
  __threadfence();
  const unsigned long long goal = (atomicAdd(arrivals, 1) / gridDim.x + 1) * gridDim.x;
  while (*static_cast<volatile unsigned long long*>(arrivals) < goal) {
  }
}

// No block may move its bodies until all have copied the positions. The launch must therefore be
// cooperative, which has all blocks running at once.
template <typename Real>
__global__ void __launch_bounds__(WholeStep::threads)
    take_whole_step(CudaState<Real> state, Real softening_squared, Real kick, Real dt,
                    unsigned long long* arrivals) {
  extern __shared__ __align__(32) unsigned char shared_memory[];
  auto* const sources = reinterpret_cast<Quad<Real>*>(shared_memory);
  const unsigned i =
      blockIdx.x * WholeStep::bodies_per_block + threadIdx.x / 32 * 2 + threadIdx.x % 2;
  const unsigned lane = threadIdx.x % 32 / 2;
  const bool sums = threadIdx.x < WholeStep::summing_threads;
  const bool advances = sums && lane == 0 && i < state.count;
  const Quad<Real> old_v = advances ? state.velocity[i] : Quad<Real>{};
  const Quad<Real> old_a = advances ? state.acceleration[i] : Quad<Real>{};
  if (sums) {
    Quad<Real> loaded[WholeStep::most_bodies / WholeStep::summing_threads];
#pragma unroll
    for (unsigned j = 0; j < WholeStep::most_bodies; j += WholeStep::summing_threads) {
      loaded[j / WholeStep::summing_threads] =
          j < state.padded_count ? state.coming_position[j + threadIdx.x] : Quad<Real>{};
    }
#pragma unroll
    for (unsigned j = 0; j < WholeStep::most_bodies; j += WholeStep::summing_threads) {
      if (j < state.padded_count) {
        sources[j + threadIdx.x] = loaded[j / WholeStep::summing_threads];
      }
    }
  }
  __syncthreads();

  Quad<Real> a{};
  if (sums) {
    const Quad<Real> own = sources[i];
    for (unsigned first = lane; first < state.padded_count; first += cuda_padding) {
#pragma unroll
      for (unsigned j = 0; j < cuda_padding; j += WholeStep::lanes_per_body) {
        const Quad<Real> other = sources[first + j];
        const Triple<Real> r{other.x - own.x, other.y - own.y, other.z - own.z};
        // A body's offset from itself is zero, so any finite distance gives it no pull.
        const Real floor = j == i - first ? Real{1} : softening_squared;
        const Real pull =
            other.w * inverse_cube(fma(r.z, r.z, fma(r.y, r.y, fma(r.x, r.x, floor))));
        a = {fma(pull, r.x, a.x), fma(pull, r.y, a.y), fma(pull, r.z, a.z), 0};
      }
    }
    for (unsigned distance = 16; distance >= 2; distance /= 2) {
      a = {a.x + cuda::from_lane_above(a.x, distance), a.y + cuda::from_lane_above(a.y, distance),
           a.z + cuda::from_lane_above(a.z, distance), 0};
    }
  } else if (threadIdx.x == WholeStep::summing_threads) {
    await_all_blocks(arrivals);
  }
  __syncthreads();
  if (advances) {
    advance_body(state, i, sources[i], old_v, old_a, a, kick, dt);
  }
}

#endif

}  // namespace benchd::nbody
