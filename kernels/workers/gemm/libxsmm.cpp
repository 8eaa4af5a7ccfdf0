#include "kernels/workers/gemm/serve.h"

#ifdef BENCHD_HAS_LIBXSMM
#include <libxsmm.h>
#endif

namespace benchd::gemm {
namespace {

#ifdef BENCHD_HAS_LIBXSMM

// LIBXSMM is column-major, so it is asked for the transpose: C' = B' A'.
template <typename Real, typename Dispatch>
harness::Launch compile_with_libxsmm(Dispatch dispatch, const Operands<Real>& operands) {
  const auto [m, n, k] = operands.shape;
  const Real alpha = 1;
  const Real beta = 0;
  const int flags = LIBXSMM_GEMM_FLAG_NONE;
  const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
  const auto kernel = dispatch(static_cast<int>(n), static_cast<int>(m), static_cast<int>(k),
                               nullptr, nullptr, nullptr, &alpha, &beta, &flags, &prefetch);
  if (kernel == nullptr) {
    fail(ErrorKind::unsupported, "LIBXSMM has no kernel for {} x {} x {} on this CPU", m, n, k);
  }
  return [kernel, operands] { kernel(operands.b, operands.a, operands.c); };
}

Routine bind_libxsmm(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  const auto phase = device.phases().enter(harness::Phase::compile);
  return {
      .launch = problem.is_fp64()
                    ? compile_with_libxsmm(libxsmm_dmmdispatch, matrices.as<double>(problem.shape))
                    : compile_with_libxsmm(libxsmm_smmdispatch, matrices.as<float>(problem.shape)),
      .details = {{"library", "LIBXSMM " LIBXSMM_VERSION}, {"kernels", libxsmm_get_target_arch()}}};
}

#endif

Variant libxsmm_variant() {
  Variant variant{
      .info = {.name = "libxsmm",
               .description = "LIBXSMM's kernel generated for the shape; made for small sizes"},
      // Its kernels have 32-bit offsets.
      .traits = {.is_single_threaded = true, .max_matrix_bytes = std::size_t{1} << 30}};
#ifdef BENCHD_HAS_LIBXSMM
  variant.prepare = on_cpu(bind_libxsmm);
#else
  variant.info.unavailable_reason = "benchd was built without LIBXSMM (libxsmm-dev, x86 only)";
#endif
  return variant;
}

}  // namespace
}  // namespace benchd::gemm

int main(int argc, char** argv) {
  return benchd::gemm::serve_on_cpu(argc, argv, {benchd::gemm::libxsmm_variant()});
}
