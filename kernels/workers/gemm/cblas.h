#pragma once

#include "kernels/harness/base/shared_library.h"
#include "kernels/harness/measure/device.h"
#include "kernels/workloads/gemm/problem.h"

// The standard C interface to BLAS, with 32-bit integers. Building needs no library's header.
namespace benchd::gemm::cblas {

inline constexpr int row_major = 101;
inline constexpr int not_transposed = 111;

template <typename Real>
harness::Launch bind(const harness::SharedLibrary& library, const char* name,
                     const Operands<Real>& operands) {
  using Gemm = void(int layout, int transpose_a, int transpose_b, int m, int n, int k, Real alpha,
                    const Real* a, int a_stride, const Real* b, int b_stride, Real beta, Real* c,
                    int c_stride);
  return [gemm = library.get<Gemm>(name), operands] {
    const auto m = static_cast<int>(operands.shape.m);
    const auto n = static_cast<int>(operands.shape.n);
    const auto k = static_cast<int>(operands.shape.k);
    gemm(row_major, not_transposed, not_transposed, m, n, k, 1, operands.a, k, operands.b, n, 0,
         operands.c, n);
  };
}

inline harness::Launch bind(const harness::SharedLibrary& library, const Problem& problem,
                            const Matrices& matrices) {
  return problem.is_fp64() ? bind(library, "cblas_dgemm", matrices.as<double>(problem.shape))
                           : bind(library, "cblas_sgemm", matrices.as<float>(problem.shape));
}

}  // namespace benchd::gemm::cblas
