#include "common/error.h"
#include "kernels/workloads/spmv/cuda_products.h"

#if __has_include(<cusparse.h>)

#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

#include <optional>

#include "kernels/backends/cuda/buffer.h"
#include "kernels/harness/base/shared_library.h"

#define BENCHD_CUSPARSE(name) cusparse().get<decltype(name)>(#name)

namespace benchd::spmv {
namespace {

harness::SharedLibrary::Candidates cusparse_files() {
  const std::string file = fmt::format("libcusparse.so.{}", CUSPARSE_VER_MAJOR);
  return {file, "/usr/local/cuda/lib64/" + file};
}

const harness::SharedLibrary& cusparse() {
  static const harness::SharedLibrary library(cusparse_files());
  return library;
}

void check_cusparse(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    fail(status == CUSPARSE_STATUS_ALLOC_FAILED ? ErrorKind::over_limit : ErrorKind::internal,
         "cuSPARSE: {}", BENCHD_CUSPARSE(cusparseGetErrorString)(status));
  }
}

// `create` takes the address of the new object, and then the arguments.
template <typename Object, typename... Parameters, typename Destroy, typename... Arguments>
std::shared_ptr<Object> create_owned(cusparseStatus_t (*create)(Object**, Parameters...),
                                     Destroy* destroy, Arguments... arguments) {
  Object* object = nullptr;
  check_cusparse(create(&object, arguments...));
  return {object, destroy};
}

std::shared_ptr<cusparseContext> create_handle() {
  return create_owned(BENCHD_CUSPARSE(cusparseCreate), BENCHD_CUSPARSE(cusparseDestroy));
}

template <typename Real>
constexpr Complex<Real> complex_one{1, 0};

// A complex number begins with its real part, so these serve real types too.
const void* factor_one(ScalarType type) {
  return type.is_fp64 ? static_cast<const void*>(&complex_one<double>) : &complex_one<float>;
}
constexpr Complex<double> factor_zero{};

cudaDataType data_type(ScalarType type) {
  if (type.is_complex) {
    return type.is_fp64 ? CUDA_C_64F : CUDA_C_32F;
  }
  return type.is_fp64 ? CUDA_R_64F : CUDA_R_32F;
}

std::shared_ptr<cusparseDnVecDescr> describe_vector(ScalarType type, Index size, const void* data) {
  return create_owned(BENCHD_CUSPARSE(cusparseCreateDnVec), BENCHD_CUSPARSE(cusparseDestroyDnVec),
                      size, const_cast<void*>(data), data_type(type));
}

}  // namespace

std::string why_cusparse_is_missing() {
  return harness::SharedLibrary::why_missing(cusparse_files());
}

CudaProduct make_cusparse_csr(harness::PhaseTimer& phases, const Operands& a) {
  const auto matrix =
      create_owned(BENCHD_CUSPARSE(cusparseCreateCsr), BENCHD_CUSPARSE(cusparseDestroySpMat),
                   a.block_rows, a.block_columns, a.blocks, const_cast<Index*>(a.row_start),
                   const_cast<Index*>(a.column), const_cast<void*>(a.values), CUSPARSE_INDEX_32I,
                   CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type(a.type));
  // The three functions differ only in their last argument.
  const auto call = [handle = create_handle(), matrix, type = a.type,
                     x = describe_vector(a.type, a.block_columns, a.x),
                     y = describe_vector(a.type, a.block_rows, a.y)](auto* function, auto* last) {
    check_cusparse(function(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, factor_one(type),
                            matrix.get(), x.get(), &factor_zero, y.get(), data_type(type),
                            CUSPARSE_SPMV_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(BENCHD_CUSPARSE(cusparseSpMV_bufferSize), &bytes);
  const auto workspace = std::make_shared<cuda::Memory>(phases, std::max<std::size_t>(1, bytes));
  // CUDA 12.4 added it.
  if (auto* preprocess = cusparse().find<decltype(cusparseSpMV)>("cusparseSpMV_preprocess")) {
    call(preprocess, workspace->get());
  }
  return [call, workspace, multiply = BENCHD_CUSPARSE(cusparseSpMV)](const Operands& /*same*/) {
    call(multiply, workspace->get());
  };
}

CudaProduct make_cusparse_bsr(Order order) {
  const auto description = create_owned(BENCHD_CUSPARSE(cusparseCreateMatDescr),
                                        BENCHD_CUSPARSE(cusparseDestroyMatDescr));
  const auto direction =
      order == Order::row_major ? CUSPARSE_DIRECTION_ROW : CUSPARSE_DIRECTION_COLUMN;
  return [handle = create_handle(), description, direction, fp32 = BENCHD_CUSPARSE(cusparseSbsrmv),
          fp64 = BENCHD_CUSPARSE(cusparseDbsrmv)](const Operands& a) {
    const auto call = [&]<typename Real>(auto* function, const Real one) {
      const Real zero = 0;
      return function(handle.get(), direction, CUSPARSE_OPERATION_NON_TRANSPOSE, a.block_rows,
                      a.block_columns, a.blocks, &one, description.get(),
                      static_cast<const Real*>(a.values), a.row_start, a.column, a.block_size,
                      static_cast<const Real*>(a.x), &zero, static_cast<Real*>(a.y));
    };
    check_cusparse(a.type.is_fp64 ? call(fp64, 1.0) : call(fp32, 1.0F));
  };
}

}  // namespace benchd::spmv

#else

namespace benchd::spmv {

std::string why_cusparse_is_missing() { return "this worker was built without cuSPARSE's header"; }

CudaProduct make_cusparse_csr(harness::PhaseTimer& /*phases*/, const Operands& /*a*/) {
  throw Error(ErrorKind::unsupported, why_cusparse_is_missing());
}

CudaProduct make_cusparse_bsr(Order /*order*/) {
  throw Error(ErrorKind::unsupported, why_cusparse_is_missing());
}

}  // namespace benchd::spmv

#endif
