#include <array>

#include "kernels/workers/gemm/cblas.h"
#include "kernels/workers/gemm/serve.h"

namespace benchd::gemm {
namespace {

harness::SharedLibrary::Candidates mkl_files() {
  return {"libmkl_rt.so", "libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so.1"};
}

harness::SharedLibrary load_mkl(int threads) {
  harness::SharedLibrary library(mkl_files());
  constexpr int integers_of_32_bits = 0;
  library.get<int(int)>("MKL_Set_Interface_Layer")(integers_of_32_bits);
  // Through GNU OpenMP it runs on the threads that are already pinned. Intel's runtime would start
  // others, all confined to this thread's CPU.
  constexpr int gnu_openmp = 3;
  library.get<int(int)>("MKL_Set_Threading_Layer")(gnu_openmp);
  library.get<void(int)>("MKL_Set_Dynamic")(0);
  library.get<void(int)>("MKL_Set_Num_Threads")(threads);
  return library;
}

std::string mkl_version(const harness::SharedLibrary& library) {
  std::array<char, 256> text{};
  library.get<void(char*, int)>("MKL_Get_Version_String")(text.data(), text.size() - 1);
  const std::string padded = text.data();
  return padded.substr(0, padded.find_last_not_of(' ') + 1);
}

Routine bind_mkl(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  const harness::SharedLibrary library = load_mkl(device.threads());
  return {.launch = cblas::bind(library, problem, matrices),
          .details = {{"library", mkl_version(library)}},
          .sums_in_any_order = true};
}

template <typename Real>
Routine compile_with_mkl(const harness::SharedLibrary& library, const char* routine,
                         const Operands<Real>& operands) {
  using Create = int(void** jitter, int layout, int transpose_a, int transpose_b, int m, int n,
                     int k, Real alpha, int a_stride, int b_stride, Real beta, int c_stride);
  using Kernel = void(void* jitter, const Real* a, const Real* b, Real* c);
  constexpr int compiled = 0;
  constexpr int declined = 1;

  const auto m = static_cast<int>(operands.shape.m);
  const auto n = static_cast<int>(operands.shape.n);
  const auto k = static_cast<int>(operands.shape.k);
  void* created = nullptr;
  const int status = library.get<Create>(fmt::format("mkl_cblas_jit_create_{}", routine).c_str())(
      &created, cblas::row_major, cblas::not_transposed, cblas::not_transposed, m, n, k, 1, k, n, 0,
      n);
  if (status != compiled && status != declined) {
    fail(ErrorKind::internal, "MKL's JIT failed with status {}", status);
  }
  const std::shared_ptr<void> jitter(created, library.get<int(void*)>("mkl_jit_destroy"));
  Kernel* kernel =
      library.get<Kernel*(void*)>(fmt::format("mkl_jit_get_{}_ptr", routine).c_str())(created);
  // When it declines, the kernel calls the ordinary GEMM.
  return {.launch = [=] { kernel(jitter.get(), operands.a, operands.b, operands.c); },
          .details = {{"library", mkl_version(library)},
                      {"jit", status == compiled ? "compiled" : "declined"}},
          .sums_in_any_order = status == declined};
}

Routine bind_mkl_jit(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  const harness::SharedLibrary library = load_mkl(device.threads());
  const auto phase = device.phases().enter(harness::Phase::compile);
  return problem.is_fp64() ? compile_with_mkl(library, "dgemm", matrices.as<double>(problem.shape))
                           : compile_with_mkl(library, "sgemm", matrices.as<float>(problem.shape));
}

}  // namespace
}  // namespace benchd::gemm

int main(int argc, char** argv) {
  using namespace benchd;
  const std::string missing = harness::SharedLibrary::why_missing(gemm::mkl_files());
  return gemm::serve_on_cpu(
      argc, argv,
      {{{.name = "mkl", .description = "Intel MKL, through CBLAS", .unavailable_reason = missing},
        gemm::on_cpu(gemm::bind_mkl)},
       {{.name = "mkl-jit",
         .description = "Intel MKL's kernel generated for the shape, unless it declines",
         .unavailable_reason = missing},
        gemm::on_cpu(gemm::bind_mkl_jit)}});
}
