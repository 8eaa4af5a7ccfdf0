benchd_library(benchd_gemm
  SOURCES reference.cpp trial.cpp validation.cpp workload.cpp
  LIBRARIES benchd_harness)
benchd_unity(benchd_gemm)

benchd_library(benchd_gemm_cpu
  SOURCES cpu.cpp cpu_amx.cpp cpu_blocking.cpp cpu_kernels.cpp cpu_multiplier.cpp cpu_schedule.cpp
  LIBRARIES benchd_gemm benchd_cpu)
benchd_highway_sources(cpu_kernels.cpp)
# GCC would otherwise gather each sum's unrolled multiply-adds together, and run out of registers.
set_property(SOURCE cpu_kernels.cpp APPEND PROPERTY COMPILE_OPTIONS
  $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter> -Wno-ignored-optimization-argument)

benchd_library(benchd_gemm_opencl SOURCES opencl.cpp opencl_kernels.cpp LIBRARIES benchd_gemm benchd_opencl)
benchd_embed(benchd_gemm_opencl opencl.cl)

if(BENCHD_HAS_CUDA)
  benchd_library(benchd_gemm_wgmma SOURCES cuda_wgmma.cu LIBRARIES benchd_cuda)
  set_target_properties(benchd_gemm_wgmma PROPERTIES CUDA_ARCHITECTURES 90a-real)
  benchd_library(benchd_gemm_mma SOURCES cuda_mma.cu)
  benchd_compile_for_ada(benchd_gemm_mma)

  benchd_library(benchd_gemm_cuda
    SOURCES cuda.cpp cuda_cublas.cpp cuda_direct.cu cuda_kernels.cu cuda_passes.cu cuda_tuned.cpp
    LIBRARIES benchd_gemm benchd_gemm_mma benchd_gemm_wgmma benchd_cuda)
endif()
