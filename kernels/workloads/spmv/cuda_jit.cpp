#include "common/error.h"
#include "kernels/workloads/spmv/cuda_products.h"

#if __has_include(<nvrtc.h>)

#include <cuda.h>
#include <nvrtc.h>

#include "kernels/backends/cuda/api.h"
#include "kernels/harness/base/shared_library.h"
#include "kernels/workloads/spmv/cuda_kernels.h"

#define BENCHD_NVRTC(name) nvrtc().get<decltype(name)>(#name)
#define BENCHD_DRIVER(name) cuda_driver().get<decltype(name)>(#name)

namespace benchd::spmv {
namespace {

constexpr const char* study_source =
#include "embedded/kernels/workloads/spmv/cuda_study.cuh.inc"
    ;

harness::SharedLibrary::Candidates nvrtc_files() {
  const std::string file = fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
  return {file, "/usr/local/cuda/lib64/" + file};
}

const harness::SharedLibrary& nvrtc() {
  static const harness::SharedLibrary library(nvrtc_files());
  return library;
}

const harness::SharedLibrary& cuda_driver() {
  static const harness::SharedLibrary library({"libcuda.so.1"});
  return library;
}

void check_nvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) {
    fail(ErrorKind::internal, "NVRTC: {}", BENCHD_NVRTC(nvrtcGetErrorString)(status));
  }
}

void check_driver(CUresult status) {
  if (status != CUDA_SUCCESS) {
    const char* text = "unknown error";
    BENCHD_DRIVER(cuGetErrorString)(status, &text);
    fail(ErrorKind::internal, "running the compiled kernel: {}", text ? text : "unknown error");
  }
}

int current_architecture() {
  int ordinal = 0;
  int major = 0;
  int minor = 0;
  cuda::check(cudaGetDevice(&ordinal), "describing the GPU");
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal);
  return 10 * major + minor;
}

// The newest that both this NVRTC and the GPU know.
int common_architecture(int of_gpu) {
  int count = 0;
  check_nvrtc(BENCHD_NVRTC(nvrtcGetNumSupportedArchs)(&count));
  std::vector<int> known(count);
  check_nvrtc(BENCHD_NVRTC(nvrtcGetSupportedArchs)(known.data()));
  std::erase_if(known, [&](int architecture) { return architecture > of_gpu; });
  return known.empty() ? of_gpu : known.back();
}

std::string program_part(nvrtcProgram program, decltype(nvrtcGetPTXSize)* get_size,
                         decltype(nvrtcGetPTX)* get_bytes) {
  std::size_t size = 0;
  check_nvrtc(get_size(program, &size));
  std::string bytes(size, '\0');
  check_nvrtc(get_bytes(program, bytes.data()));
  return bytes;
}

struct CompiledKernel {
  std::string image;
  std::string symbol;
};

// Machine code, or PTX for a GPU that is newer than this NVRTC.
CompiledKernel compile_kernel(const std::string& name) {
  nvrtcProgram program = nullptr;
  check_nvrtc(
      BENCHD_NVRTC(nvrtcCreateProgram)(&program, study_source, "study.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(
      &program, BENCHD_NVRTC(nvrtcDestroyProgram));
  check_nvrtc(BENCHD_NVRTC(nvrtcAddNameExpression)(program, name.c_str()));

  const int of_gpu = current_architecture();
  const int target = common_architecture(of_gpu);
  const std::string flag = fmt::format("-arch={}_{}", target == of_gpu ? "sm" : "compute", target);
  const std::array<const char*, 2> options{flag.c_str(), "-std=c++17"};
  if (BENCHD_NVRTC(nvrtcCompileProgram)(program, options.size(), options.data()) != NVRTC_SUCCESS) {
    const std::string log = program_part(program, BENCHD_NVRTC(nvrtcGetProgramLogSize),
                                         BENCHD_NVRTC(nvrtcGetProgramLog));
    fail(ErrorKind::internal, "NVRTC did not compile the kernel: {}", log.c_str());
  }
  const char* symbol = nullptr;
  check_nvrtc(BENCHD_NVRTC(nvrtcGetLoweredName)(program, name.c_str(), &symbol));
  return {.image = target == of_gpu ? program_part(program, BENCHD_NVRTC(nvrtcGetCUBINSize),
                                                   BENCHD_NVRTC(nvrtcGetCUBIN))
                                    : program_part(program, BENCHD_NVRTC(nvrtcGetPTXSize),
                                                   BENCHD_NVRTC(nvrtcGetPTX)),
          .symbol = symbol};
}

// Laid out as study::Blocks.
struct JitBlocks {
  int block_rows;
  const int* row_start;
  const int* column;
  const void* values;
  const void* x;
  void* y;
};

}  // namespace

std::string why_nvrtc_is_missing() { return harness::SharedLibrary::why_missing(nvrtc_files()); }

CudaProduct make_jit_product(harness::PhaseTimer& phases, const Operands& a) {
  const auto phase = phases.enter(harness::Phase::compile);
  const CompiledKernel compiled =
      compile_kernel(fmt::format("{0}::by_column<{1}, {0}::FixedSize<{2}>>", "benchd::spmv::study",
                                 a.type.is_fp64 ? "double" : "float", a.block_size));
  CUmodule loaded = nullptr;
  check_driver(BENCHD_DRIVER(cuModuleLoadData)(&loaded, compiled.image.data()));
  const std::shared_ptr<CUmod_st> owner(loaded, BENCHD_DRIVER(cuModuleUnload));
  CUfunction kernel = nullptr;
  check_driver(BENCHD_DRIVER(cuModuleGetFunction)(&kernel, loaded, compiled.symbol.c_str()));

  return [owner, kernel, launch = BENCHD_DRIVER(cuLaunchKernel)](const Operands& now) {
    JitBlocks blocks{now.block_rows, now.row_start, now.column, now.values, now.x, now.y};
    char empty_size = 0;
    std::array<void*, 2> arguments{&blocks, &empty_size};
    check_driver(launch(kernel, divide_up(now.block_rows, study_warps_per_group), 1, 1,
                        32 * study_warps_per_group, 1, 1, 0, nullptr, arguments.data(), nullptr));
  };
}

}  // namespace benchd::spmv

#else

namespace benchd::spmv {

std::string why_nvrtc_is_missing() { return "this worker was built without NVRTC's header"; }

CudaProduct make_jit_product(harness::PhaseTimer& /*phases*/, const Operands& /*a*/) {
  throw Error(ErrorKind::unsupported, why_nvrtc_is_missing());
}

}  // namespace benchd::spmv

#endif
