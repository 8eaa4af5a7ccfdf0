// The solver's passes over its vectors. A pass with sums leaves one for each group, which a second,
// single group adds up in a fixed order and turns into the next coefficients.

#include <algorithm>

#include "kernels/workloads/spmv/cuda_kernels.h"
#include "kernels/workloads/spmv/cuda_sums.cuh"

namespace benchd::spmv {
namespace {

constexpr unsigned pass_threads = 256;
constexpr unsigned pass_warps = pass_threads / 32;

// Thread 0 gets the result.
template <typename T>
__device__ Sums<T> group_sum(Sums<T> sums) {
  __shared__ Sums<T> warp_sums[pass_warps];
  sums = {warp_sum(sums.first), warp_sum(sums.second), warp_sum(sums.third)};
  if (threadIdx.x % 32 == 0) {
    warp_sums[threadIdx.x / 32] = sums;
  }
  __syncthreads();
  for (unsigned warp = 1; threadIdx.x == 0 && warp < pass_warps; ++warp) {
    sums += warp_sums[warp];
  }
  return sums;
}

template <Pass pass, bool with_sums, typename T>
__global__ void apply_pass(Recurrence<T> vectors, unsigned length, Sums<T>* group_sums) {
  const Coefficients<T> coefficients = *vectors.coefficients;
  Sums<T> sums{};
  for (unsigned i = blockIdx.x * pass_threads + threadIdx.x; i < length;
       i += gridDim.x * pass_threads) {
    sums += vectors.template apply<pass>(coefficients, i);
  }
  if constexpr (with_sums) {
    sums = group_sum(sums);
    if (threadIdx.x == 0) {
      group_sums[blockIdx.x] = sums;
    }
  }
}

template <Pass pass, typename T>
__global__ void conclude_pass(Recurrence<T> vectors, unsigned groups, const Sums<T>* group_sums) {
  Sums<T> sums{};
  for (unsigned group = threadIdx.x; group < groups; group += pass_threads) {
    sums += group_sums[group];
  }
  sums = group_sum(sums);
  if (threadIdx.x == 0) {
    vectors.template conclude<pass>(sums);
  }
}

template <Pass pass, typename T>
void launch_typed_pass(const PassOperands& operands) {
  const auto vectors = make_recurrence<T>(operands.is_preconditioned, [&](Slot slot) {
    return operands.slots[static_cast<std::size_t>(slot)];
  });
  const auto length = static_cast<unsigned>(operands.length);
  const unsigned groups = std::min(most_pass_groups, divide_up(length, pass_threads));
  auto* group_sums = static_cast<Sums<T>*>(operands.group_sums);
  apply_pass<pass, has_sums(pass)><<<groups, pass_threads>>>(vectors, length, group_sums);
  if constexpr (has_sums(pass)) {
    conclude_pass<pass><<<1, pass_threads>>>(vectors, groups, group_sums);
  }
}

}  // namespace

void launch_pass(Pass pass, const PassOperands& operands) {
  with_scalar(operands.type, [&](auto zero) {
    with_pass(pass, [&](auto known) {
      launch_typed_pass<decltype(known)::value, decltype(zero)>(operands);
    });
  });
}

}  // namespace benchd::spmv
