#pragma once

#include <type_traits>

#include "kernels/workloads/spmv/scalar.h"

namespace benchd::spmv {

template <typename T, typename Load>
__device__ T read_as_word(const T* address, Load load) {
  using Word =
      std::conditional_t<sizeof(T) == 16, int4, std::conditional_t<sizeof(T) == 8, int2, int>>;
  const Word word = load(reinterpret_cast<const Word*>(address));
  T value;
  memcpy(&value, &word, sizeof(T));
  return value;
}

template <typename T>
__device__ T read_once(const T* address) {
  return read_as_word(address, [](auto word) { return __ldcs(word); });
}

template <typename T>
__device__ T read_past_l1(const T* address) {
  return read_as_word(address, [](auto word) { return __ldcg(word); });
}

// The first of every so many lanes gets their sum.
template <typename Real>
__device__ Real warp_sum(Real value, int lanes = 32) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_down_sync(0xffffffff, value, distance);
  }
  return value;
}

template <typename Real>
__device__ Complex<Real> warp_sum(Complex<Real> value, int lanes = 32) {
  return {warp_sum(value.re, lanes), warp_sum(value.im, lanes)};
}

}  // namespace benchd::spmv
