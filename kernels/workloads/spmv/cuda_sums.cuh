#pragma once

#include "kernels/workloads/spmv/scalar.h"

namespace benchd::spmv {

// Lane 0 gets the sum of the whole warp.
template <typename Real>
__device__ Real warp_sum(Real value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_down_sync(0xffffffff, value, distance);
  }
  return value;
}

template <typename Real>
__device__ Complex<Real> warp_sum(Complex<Real> value) {
  return {warp_sum(value.re), warp_sum(value.im)};
}

}  // namespace benchd::spmv
