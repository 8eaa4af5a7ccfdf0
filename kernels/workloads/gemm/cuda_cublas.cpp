// cuBLAS is loaded at run time and its few functions are declared here, so that neither building
// nor starting the worker needs it.

#include "kernels/workloads/gemm/cuda_cublas.h"

#include <library_types.h>

#include <array>
#include <bit>

#include "kernels/harness/base/shared_library.h"

namespace benchd::gemm {
namespace {

// Values of cublasComputeType_t.
constexpr int compute_fp32 = 68;
constexpr int compute_fp64 = 70;
constexpr int compute_int32 = 72;
constexpr int compute_tf32 = 77;
constexpr int no_transpose = 0;
constexpr int default_algorithm = -1;

using GemmEx = int(void* handle, int transpose_a, int transpose_b, int m, int n, int k,
                   const void* alpha, const void* a, cudaDataType a_type, int a_stride,
                   const void* b, cudaDataType b_type, int b_stride, const void* beta, void* c,
                   cudaDataType c_type, int c_stride, int compute_type, int algorithm);

cudaDataType cublas_type(Precision precision) {
  const std::map<Precision, cudaDataType> types{
      {Precision::fp32, CUDA_R_32F},  {Precision::fp64, CUDA_R_64F},
      {Precision::tf32, CUDA_R_32F},  {Precision::fp16, CUDA_R_16F},
      {Precision::bf16, CUDA_R_16BF}, {Precision::fp8, CUDA_R_8F_E4M3},
      {Precision::int8, CUDA_R_8I},   {Precision::int32, CUDA_R_32I}};
  return types.at(precision);
}

int compute_type(Precision precision) {
  const std::map<Precision, int> types{{Precision::fp64, compute_fp64},
                                       {Precision::tf32, compute_tf32},
                                       {Precision::int8, compute_int32}};
  return types.contains(precision) ? types.at(precision) : compute_fp32;
}

harness::SharedLibrary::Candidates cublas_files(const char* stem = "libcublas") {
  const std::string name = fmt::format("{}.so.{}", stem, CUDART_VERSION / 1000);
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
  return {handle, library.get<int(void*)>("cublasDestroy_v2")};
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
  return [=, gemm = library.get<GemmEx>("cublasGemmEx"), type = cublas_type(problem.precision),
          compute = compute_type(problem.precision)] {
    const auto m = static_cast<int>(problem.shape.m);
    const auto n = static_cast<int>(problem.shape.n);
    const auto k = static_cast<int>(problem.shape.k);
    const Scalar alpha = 1;
    const Scalar beta = 0;
    // cuBLAS is column-major, so it is asked for the transpose: C' = B' A'.
    check_cublas(
        library,
        gemm(handle.get(), no_transpose, no_transpose, n, m, k, &alpha, matrices.b, type, n,
             matrices.a, type, k, &beta, matrices.c, type, n, compute, default_algorithm),
        "multiplying");
  };
}

// The kernel that cuBLASLt's heuristic puts first. By default it keeps sums of fp8 in fp32 too.
class LtProduct {
 public:
  LtProduct(harness::SharedLibrary cublas, std::shared_ptr<void> handle, cuda::Device& device,
            const Problem& problem, const Matrices& matrices)
      : cublas_(std::move(cublas)),
        handle_(std::move(handle)),
        matrices_(matrices),
        workspace_(device.allocate<std::byte>(cublas_workspace_bytes)),
        is_integer_(problem.precision == Precision::int8),
        operation_(create("MatmulDesc", compute_type(problem.precision),
                          is_integer_ ? CUDA_R_32I : CUDA_R_32F)) {
    // cuBLAS is column-major, so it is asked for the transpose: C' = B' A'.
    const auto [m, n, k] = problem.shape;
    const auto layout = [&](Precision precision, std::uint64_t rows, std::uint64_t columns) {
      return create("MatrixLayout", cublas_type(precision), rows, columns, rows);
    };
    const bool transposes = problem.has_b_by_columns();
    b_ = transposes ? layout(problem.precision, k, n) : layout(problem.precision, n, k);
    a_ = layout(problem.precision, k, m);
    c_ = layout(problem.c_precision(), n, m);
    constexpr int transpose_first = 3;
    set("MatmulDesc", operation_, transpose_first, std::int32_t{transposes ? 1 : 0});
    choose_algorithm(element_bytes(problem.c_precision()) == 2);
  }

  void multiply() const {
    const std::uint32_t one = is_integer_ ? 1 : std::bit_cast<std::uint32_t>(1.0F);
    const std::uint32_t zero = 0;
    check_cublas(cublas_,
                 matmul_(handle_.get(), operation_.get(), &one, matrices_.b, b_.get(), matrices_.a,
                         a_.get(), &zero, matrices_.c, c_.get(), matrices_.c, c_.get(),
                         choice_.data(), workspace_.data(), workspace_.size(), nullptr),
                 "multiplying");
  }

 private:
  using Object = std::shared_ptr<void>;
  using Matmul = int(void* handle, void* operation, const void* alpha, const void* first,
                     void* first_layout, const void* second, void* second_layout, const void* beta,
                     const void* c, void* c_layout, void* d, void* d_layout, const void* algorithm,
                     void* workspace, std::size_t workspace_bytes, void* stream);

  template <typename... Arguments>
  void call(const std::string& name, Arguments... arguments) const {
    check_cublas(cublas_, lt_.get<int(Arguments...)>(("cublasLt" + name).c_str())(arguments...),
                 "describing the product");
  }
  template <typename... Arguments>
  [[nodiscard]] Object create(const std::string& kind, Arguments... arguments) const {
    void* object = nullptr;
    call(kind + "Create", &object, arguments...);
    return {object, lt_.get<int(void*)>(("cublasLt" + kind + "Destroy").c_str())};
  }
  template <typename Value>
  void set(const std::string& kind, const Object& object, int attribute, Value value) const {
    call(kind + "SetAttribute", object.get(), attribute, &value, sizeof(value));
  }

  void choose_algorithm(bool has_short_c) {
    constexpr int most_workspace = 1;
    constexpr int reductions = 3;
    // Otherwise it may round partial sums to 16 bits when it splits k.
    constexpr std::uint32_t in_the_compute_type = 2;
    const Object preference = create("MatmulPreference");
    set("MatmulPreference", preference, most_workspace, std::uint64_t{workspace_.size()});
    if (has_short_c) {
      set("MatmulPreference", preference, reductions, in_the_compute_type);
    }
    int found = 0;
    call("MatmulAlgoGetHeuristic", handle_.get(), operation_.get(), b_.get(), a_.get(), c_.get(),
         c_.get(), preference.get(), 1, choice_.data(), &found);
    if (found == 0) {
      fail(ErrorKind::unsupported, "cuBLAS has no kernel for this shape and precision");
    }
  }

  harness::SharedLibrary cublas_;
  harness::SharedLibrary lt_{cublas_files("libcublasLt")};
  Matmul* matmul_ = lt_.get<Matmul>("cublasLtMatmul");
  // That of cuBLAS is one of cuBLASLt too.
  Object handle_;
  Matrices matrices_;
  cuda::Buffer<std::byte> workspace_;
  bool is_integer_;
  Object operation_;
  Object a_;
  Object b_;
  Object c_;
  // A cublasLtMatmulHeuristicResult_t, which begins with the algorithm.
  std::array<std::uint64_t, 12> choice_{};
};

harness::Launch best_launch(const harness::SharedLibrary& library,
                            const std::shared_ptr<void>& handle, cuda::Device& device,
                            const Problem& problem, const Matrices& matrices) {
  if (problem.is_narrow()) {
    return [product = std::make_shared<LtProduct>(library, handle, device, problem, matrices)] {
      product->multiply();
    };
  }
  return problem.is_fp64() ? cublas_launch<double>(library, handle, problem, matrices)
                           : cublas_launch<float>(library, handle, problem, matrices);
}

// Only the data-centre GPUs (sm_80, sm_90, sm_100) have fast matrix units for fp64.
bool cublas_uses_matrix_units(const cudaDeviceProp& gpu, const Problem& problem) {
  if (problem.is_fp64()) {
    return gpu.major >= 8 && gpu.major <= 10 && gpu.minor == 0;
  }
  return problem.precision != Precision::fp32;
}

}  // namespace

void require_cublas_alignment(const Problem& problem, const v1::WorkerDevice& /*device*/) {
  const std::size_t multiple = problem.precision == Precision::fp8 ? 16 : 4;
  if (problem.has_b_by_columns() &&
      (problem.shape.n % multiple > 0 || problem.shape.k % multiple > 0)) {
    fail(ErrorKind::unsupported, "in that precision cublas needs n and k to be multiples of {}",
         multiple);
  }
}

std::string why_cublas_is_missing() { return harness::SharedLibrary::why_missing(cublas_files()); }

Routine bind_cublas(cuda::Device& device, const Problem& problem, const Matrices& matrices) {
  const harness::SharedLibrary library(cublas_files());
  const std::shared_ptr<void> handle = open_cublas(library);
  Routine routine{.launch = best_launch(library, handle, device, problem, matrices),
                  .details = {{"library", cublas_version(library, handle.get())}},
                  .uses_matrix_units = cublas_uses_matrix_units(device.properties(), problem)};
  // Its first call chooses and loads a kernel.
  const auto phase = device.phases().enter(harness::Phase::compile);
  routine.launch();
  return routine;
}

}  // namespace benchd::gemm
