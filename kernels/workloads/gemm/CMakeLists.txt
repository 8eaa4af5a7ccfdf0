benchd_library(benchd_gemm
  SOURCES reference.cpp validation.cpp workload.cpp
  LIBRARIES benchd_harness)
benchd_unity(benchd_gemm)

benchd_library(benchd_gemm_cpu
  SOURCES cpu.cpp cpu_blocking.cpp cpu_kernels.cpp cpu_multiplier.cpp cpu_schedule.cpp
  LIBRARIES benchd_gemm benchd_cpu)
benchd_highway_sources(cpu_kernels.cpp)
# GCC would otherwise gather each sum's unrolled multiply-adds together, and run out of registers.
set_property(SOURCE cpu_kernels.cpp APPEND PROPERTY COMPILE_OPTIONS
  $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter> -Wno-ignored-optimization-argument)

benchd_library(benchd_gemm_opencl SOURCES opencl.cpp LIBRARIES benchd_gemm benchd_opencl)
benchd_embed(benchd_gemm_opencl opencl.cl)

if(BENCHD_HAS_CUDA)
  benchd_library(benchd_gemm_cuda
    SOURCES cuda.cpp cuda_cublas.cpp cuda_kernels.cu cuda_tuned.cpp
    LIBRARIES benchd_gemm benchd_cuda)
endif()
