// Highway includes this file, and so the kernels, once for each instruction set.

#include "kernels/workloads/gemm/cpu_kernels.h"

#include <algorithm>
#include <array>

#include "kernels/workloads/gemm/cpu_blocking.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/gemm/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
// These must follow foreach_target.h.
#include <hwy/highway.h>

#include "kernels/workloads/gemm/cpu_direct-inl.h"
#include "kernels/workloads/gemm/cpu_packed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchd::gemm::HWY_NAMESPACE {
namespace {

template <typename Real>
HWY_NOINLINE void naive_row(const Operands<Real>& operands, std::size_t i) {
  const auto [m, n, k] = operands.shape;
  for (std::size_t j = 0; j < n; ++j) {
    Real sum = 0;
    for (std::size_t p = 0; p < k; ++p) {
      sum += operands.a[i * k + p] * operands.b[p * n + j];
    }
    operands.c[i * n + j] = sum;
  }
}

template <typename Real>
Routine naive_routine(const Operands<Real>& operands, int threads) {
  return {.launch = [operands, threads = useful_threads(operands.shape, threads)] {
    share_out(threads, operands.shape.m, [&](std::size_t i) { naive_row(operands, i); });
  }};
}

template <typename Real>
Routine tuned_routine(const Operands<Real>& operands, int threads) {
  threads = useful_threads(operands.shape, threads);
  if (threads == 1 && suits_direct_path<Real>(operands.shape)) {
    return {.launch = [operands] { multiply_directly(operands); }, .details = {{"path", "direct"}}};
  }
  const auto packed = std::make_shared<PackedProduct<Real>>(operands, threads);
  return {.launch = [packed] { packed->multiply(); }, .details = {{"path", "packed"}}};
}

Routine bind_naive(const Problem& problem, const Matrices& matrices, int threads) {
  return problem.is_fp64() ? naive_routine(matrices.as<double>(problem.shape), threads)
                           : naive_routine(matrices.as<float>(problem.shape), threads);
}

Routine bind_tuned(const Problem& problem, const Matrices& matrices, int threads) {
  return problem.is_fp64() ? tuned_routine(matrices.as<double>(problem.shape), threads)
                           : tuned_routine(matrices.as<float>(problem.shape), threads);
}

}  // namespace
}  // namespace benchd::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchd::gemm {

HWY_EXPORT(bind_naive);
HWY_EXPORT(bind_tuned);

Routine bind_cpu_naive(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  return HWY_DYNAMIC_DISPATCH(bind_naive)(problem, matrices, device.threads());
}

Routine bind_cpu_tuned(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  return HWY_DYNAMIC_DISPATCH(bind_tuned)(problem, matrices, device.threads());
}

}  // namespace benchd::gemm
#endif
