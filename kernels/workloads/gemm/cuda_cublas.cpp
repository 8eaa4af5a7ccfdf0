// cuBLAS is loaded at run time and its few functions are declared here, so that neither building
// nor starting the worker needs it.

#include "kernels/workloads/gemm/cuda_cublas.h"

#include <library_types.h>

#include "kernels/harness/base/shared_library.h"

namespace benchd::gemm {
namespace {

// Values of cublasComputeType_t.
constexpr int compute_fp32 = 68;
constexpr int compute_fp64 = 70;
constexpr int compute_tf32 = 77;
constexpr int no_transpose = 0;
constexpr int default_algorithm = -1;

using GemmEx = int(void* handle, int transpose_a, int transpose_b, int m, int n, int k,
                   const void* alpha, const void* a, cudaDataType a_type, int a_stride,
                   const void* b, cudaDataType b_type, int b_stride, const void* beta, void* c,
                   cudaDataType c_type, int c_stride, int compute_type, int algorithm);

struct CublasTypes {
  cudaDataType entry;
  int compute;
};

CublasTypes cublas_types(Precision precision) {
  const std::map<Precision, CublasTypes> types{{Precision::fp32, {CUDA_R_32F, compute_fp32}},
                                               {Precision::fp64, {CUDA_R_64F, compute_fp64}},
                                               {Precision::tf32, {CUDA_R_32F, compute_tf32}},
                                               {Precision::fp16, {CUDA_R_16F, compute_fp32}},
                                               {Precision::bf16, {CUDA_R_16BF, compute_fp32}}};
  return types.at(precision);
}

harness::SharedLibrary::Candidates cublas_files() {
  const std::string name = fmt::format("libcublas.so.{}", CUDART_VERSION / 1000);
  return {name, "/usr/local/cuda/lib64/" + name};
}

void check_cublas(const harness::SharedLibrary& library, int status, const char* action) {
  if (status != 0) {
    constexpr int allocation_failed = 3;
    fail(status == allocation_failed ? ErrorKind::over_limit : ErrorKind::internal,
         "cuBLAS failed while {}: {}", action,
         library.get<const char*(int)>("cublasGetStatusString")(status));
  }
}

std::shared_ptr<void> open_cublas(const harness::SharedLibrary& library) {
  void* handle = nullptr;
  check_cublas(library, library.get<int(void**)>("cublasCreate_v2")(&handle), "starting");
  std::shared_ptr<void> owner(handle, library.get<int(void*)>("cublasDestroy_v2"));
  // Otherwise it may round partial sums to 16 bits when it splits k.
  constexpr int no_reduced_precision_reduction = 16;
  check_cublas(
      library,
      library.get<int(void*, int)>("cublasSetMathMode")(handle, no_reduced_precision_reduction),
      "starting");
  return owner;
}

std::string cublas_version(const harness::SharedLibrary& library, void* handle) {
  int version = 0;
  library.get<int(void*, int*)>("cublasGetVersion_v2")(handle, &version);
  return fmt::format("cuBLAS {}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

template <typename Scalar>
harness::Launch cublas_launch(const harness::SharedLibrary& library,
                              const std::shared_ptr<void>& handle, const Problem& problem,
                              const Matrices& matrices) {
  return [=, gemm = library.get<GemmEx>("cublasGemmEx"), types = cublas_types(problem.precision)] {
    const auto m = static_cast<int>(problem.shape.m);
    const auto n = static_cast<int>(problem.shape.n);
    const auto k = static_cast<int>(problem.shape.k);
    const Scalar alpha = 1;
    const Scalar beta = 0;
    // cuBLAS is column-major, so it is asked for the transpose: C' = B' A'.
    check_cublas(library,
                 gemm(handle.get(), no_transpose, no_transpose, n, m, k, &alpha, matrices.b,
                      types.entry, n, matrices.a, types.entry, k, &beta, matrices.c, types.entry, n,
                      types.compute, default_algorithm),
                 "multiplying");
  };
}

// Only the data-centre GPUs (sm_80, sm_90, sm_100) have fast matrix units for fp64.
bool cublas_uses_matrix_units(const cudaDeviceProp& gpu, const Problem& problem) {
  if (problem.is_fp64()) {
    return gpu.major >= 8 && gpu.major <= 10 && gpu.minor == 0;
  }
  return problem.precision != Precision::fp32;
}

}  // namespace

std::string why_cublas_is_missing() { return harness::SharedLibrary::why_missing(cublas_files()); }

Routine bind_cublas(cuda::Device& device, const Problem& problem, const Matrices& matrices) {
  const harness::SharedLibrary library(cublas_files());
  const std::shared_ptr<void> handle = open_cublas(library);
  Routine routine{.launch = problem.is_fp64()
                                ? cublas_launch<double>(library, handle, problem, matrices)
                                : cublas_launch<float>(library, handle, problem, matrices),
                  .details = {{"library", cublas_version(library, handle.get())}},
                  .uses_matrix_units = cublas_uses_matrix_units(device.properties(), problem)};
  // Its first call chooses and loads a kernel.
  const auto phase = device.phases().enter(harness::Phase::compile);
  routine.launch();
  return routine;
}

}  // namespace benchd::gemm
