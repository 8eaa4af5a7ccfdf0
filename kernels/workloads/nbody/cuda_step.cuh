// Moving bodies on, and kernels that take many steps in one launch. A barrier across the GPU costs
// a third of a launch. It needs all blocks to run at once, which a cooperative launch promises.

#pragma once

#include "kernels/workloads/nbody/cuda_pairs.cuh"

namespace benchd::nbody {

// A body between two steps.
template <typename Real>
struct Motion {
  Quad<Real> x;
  Quad<Real> v;
  Quad<Real> a;
  Quad<Real> coming_x;

  __device__ static Motion load(const CudaState<Real>& state, unsigned i) {
    return {{}, state.velocity[i], state.acceleration[i], state.coming_position[i]};
  }

  // Completes the coming step, at whose end the acceleration is `next`, and begins another.
  __device__ void advance(const Triple<Real>& next, Real kick, Real dt) {
    x = coming_x;
    v = {v.x + kick * (a.x + next.x), v.y + kick * (a.y + next.y), v.z + kick * (a.z + next.z), 0};
    a = {next.x, next.y, next.z, 0};
    coming_x = {x.x + dt * (v.x + dt / 2 * a.x), x.y + dt * (v.y + dt / 2 * a.y),
                x.z + dt * (v.z + dt / 2 * a.z), x.w};
  }

  __device__ void store(const CudaState<Real>& state, unsigned i) const {
    state.position[i] = x;
    state.velocity[i] = v;
    state.acceleration[i] = a;
    state.coming_position[i] = coming_x;
  }
};

// With the sums of the force pass, which it leaves zero.
template <typename Real>
__device__ void advance_body(const CudaState<Real>& state, unsigned i, Real kick, Real dt) {
  Real* sums = state.coming_acceleration + i;
  const std::size_t stride = state.padded_count;
  Motion<Real> body = Motion<Real>::load(state, i);
  body.advance({sums[0], sums[stride], sums[2 * stride]}, kick, dt);
  sums[0] = sums[stride] = sums[2 * stride] = 0;
  body.store(state, i);
}

#ifndef __HIP__

// The blocks' arrivals at a barrier add up to 2^31, which flips the top bit and leaves the others.
__device__ unsigned barrier_arrivals;

// The two halves of a barrier across the GPU. After cooperative_groups' own, the compiler would
// check for divergence at every shuffle.
__device__ inline unsigned arrive() {
  __syncthreads();
  unsigned before = 0;
  if (threadIdx.x == 0) {
    asm volatile("atom.release.gpu.global.add.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(&barrier_arrivals), "r"(blockIdx.x == 0 ? (1U << 31) - (gridDim.x - 1) : 1)
                 : "memory");
  }
  return before;
}

__device__ inline void await_all_blocks(unsigned before) {
  if (threadIdx.x == 0) {
    unsigned now;
    do {
      asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
                   : "=r"(now)
                   : "l"(&barrier_arrivals)
                   : "memory");
    } while ((now ^ before) >> 31 == 0);
  }
  __syncthreads();
}

template <typename Real>
__global__ void __launch_bounds__((PairShare<Real, 32>::threads), 1)
    step_by_pairs(CudaState<Real> state, Real softening_squared, Real kick, Real dt,
                  unsigned steps) {
  const PairShare<Real, 32> share(state.count);
  for (; steps > 0; --steps) {
    share.add_pulls({state.coming_position, state.padded_count, softening_squared},
                    state.coming_acceleration);
    await_all_blocks(arrive());
    // A few warps of every block.
    for (unsigned i = (threadIdx.x / 32 * gridDim.x + blockIdx.x) * 32 + threadIdx.x % 32;
         i < state.count; i += gridDim.x * blockDim.x) {
      advance_body(state, i, kick, dt);
    }
    await_all_blocks(arrive());
  }
}

// For so few bodies that each can have a warp, and waiting bounds a step. Each pair is met twice,
// which needs no atomics and only one barrier.
struct FewBodies {
  static constexpr unsigned least_warps = 8;
  static constexpr unsigned most_warps = 16;
  // Sources that a lane meets, or copies, at once.
  static constexpr unsigned batch = 4;
};

template <typename Real>
__device__ Triple<Real> pull_of_all(const Quad<Real>* sources, unsigned count, unsigned self,
                                    Real softening_squared) {
  const Quad<Real> own = sources[self];
  Triple<Real> sum{};
  const auto meet = [&](unsigned first, Real first_floor) {
#pragma unroll
    for (unsigned k = 0; k < FewBodies::batch; ++k) {
      const Quad<Real> other = sources[first + 32 * k];
      const Triple<Real> r{other.x - own.x, other.y - own.y, other.z - own.z};
      const Real floor = k == 0 ? first_floor : softening_squared;
      const Real pull = other.w * inverse_cube(fma(r.z, r.z, fma(r.y, r.y, fma(r.x, r.x, floor))));
      sum = {fma(pull, r.x, sum.x), fma(pull, r.y, sum.y), fma(pull, r.z, sum.z)};
    }
  };
  const unsigned lane = threadIdx.x % 32;
  // A body's offset from itself is zero, so any finite distance gives it no pull.
  meet(lane, lane == self ? Real{1} : softening_squared);
#pragma unroll 2
  for (unsigned first = 32 * FewBodies::batch; first < count; first += 32 * FewBodies::batch) {
    meet(first + lane, softening_squared);
  }
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    sum = {sum.x + cuda::from_lane_above(sum.x, distance),
           sum.y + cuda::from_lane_above(sum.y, distance),
           sum.z + cuda::from_lane_above(sum.z, distance)};
  }
  return sum;
}

// A block copies all positions to shared memory, beginning with its own. They pass from step to
// step through the state's two arrays in turn, so that none is written while it is read.
template <typename Real>
__global__ void __launch_bounds__(32 * FewBodies::most_warps, 1)
    step_few_bodies(CudaState<Real> state, Real softening_squared, Real kick, Real dt,
                    unsigned steps) {
  extern __shared__ __align__(32) unsigned char shared_memory[];
  auto* const sources = reinterpret_cast<Quad<Real>*>(shared_memory);
  const unsigned count = ((state.count - 1) | (32 * FewBodies::batch - 1)) + 1;
  const unsigned first = blockIdx.x * (blockDim.x / 32);
  const unsigned i = first + threadIdx.x / 32;
  const bool advances = threadIdx.x % 32 == 0 && i < state.count;
  Motion<Real> body = advances ? Motion<Real>::load(state, i) : Motion<Real>{};
  for (unsigned step = 0; step < steps; ++step) {
    const Quad<Real>* from = step % 2 == 0 ? state.coming_position : state.position;
    for (unsigned begin = threadIdx.x; begin < count; begin += FewBodies::batch * blockDim.x) {
      Quad<Real> loaded[FewBodies::batch];
#pragma unroll
      for (unsigned k = 0; k < FewBodies::batch; ++k) {
        const unsigned j = first + min(begin + k * blockDim.x, count - 1);
        loaded[k] = from[j < count ? j : j - count];
      }
#pragma unroll
      for (unsigned k = 0; k < FewBodies::batch; ++k) {
        if (begin + k * blockDim.x < count) {
          sources[begin + k * blockDim.x] = loaded[k];
        }
      }
    }
    __syncthreads();
    // The last step only needs the others to have read, so it waits for that while it sums.
    const bool is_last = step + 1 == steps;
    const unsigned early = is_last ? arrive() : 0;
    body.advance(pull_of_all(sources, count, threadIdx.x / 32, softening_squared), kick, dt);
    if (advances && !is_last) {
      (step % 2 == 0 ? state.position : state.coming_position)[i] = body.coming_x;
    }
    await_all_blocks(is_last ? early : arrive());
  }
  if (advances) {
    body.store(state, i);
  }
}

#endif

}  // namespace benchd::nbody
