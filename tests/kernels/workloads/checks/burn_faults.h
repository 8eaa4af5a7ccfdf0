// Makes burn's kernels faulty, when they are compiled after this. Core 0 flips one bit once in each
// unit, which falls into an exact launch for some units and a random one for others. In fp64 it is
// core 1 that is wrong, always. OpenCL has only the second fault, in its first group.

#pragma once

#include <cstdint>

#define BURN_TAP(unit, core, repetition, word) (word) ^= burn_fault(unit, core, repetition)
#define BURN_OPENCL_TAP                                                                  \
  "#ifdef IS_FP64\n#define TAP(repetition, word) if (get_global_id(0) == 0) word ^= 1\n" \
  "#endif\n"

#include "kernels/workloads/burn/problem.h"

#ifdef __CUDACC__
static __device__ unsigned burn_visits[benchd::burn::unit_count];
static __device__
#else
inline unsigned burn_visits[benchd::burn::unit_count];
inline
#endif
    std::uint32_t
    burn_fault(benchd::burn::Unit unit, std::uint32_t core, std::uint32_t repetition) {
  const auto index = static_cast<unsigned>(unit);
#ifdef __CUDACC__
  if (threadIdx.x != 37) {
    return 0;
  }
#endif
  if (unit == benchd::burn::Unit::fp64) {
    return core == 1 ? 1 : 0;
  }
  if (core != 0 || repetition != 0) {
    return 0;
  }
#ifdef __CUDACC__
  // A launch has several blocks on each multiprocessor, and a unit has six launches at least.
  const bool is_due = atomicAdd(&burn_visits[index], 1) == index;
#else
  const bool is_due = burn_visits[index]++ == index % 3;
#endif
  return is_due ? 1U << (3 * index % 32) : 0;
}
