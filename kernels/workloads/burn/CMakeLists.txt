benchd_library(benchd_burn SOURCES findings.cpp reference.cpp workload.cpp LIBRARIES benchd_harness)
benchd_unity(benchd_burn)

benchd_library(benchd_burn_cpu
  SOURCES cpu.cpp cpu_kernels.cpp cpu_x86.cpp
  LIBRARIES benchd_burn benchd_cpu)
benchd_highway_sources(cpu_kernels.cpp)

benchd_library(benchd_burn_opencl SOURCES opencl.cpp LIBRARIES benchd_burn benchd_opencl)
benchd_embed(benchd_burn_opencl opencl.cl)

if(BENCHD_HAS_CUDA)
  benchd_library(benchd_burn_hopper SOURCES cuda_hopper.cu)
  set_target_properties(benchd_burn_hopper PROPERTIES CUDA_ARCHITECTURES 90a-real)
  benchd_library(benchd_burn_cuda
    SOURCES cuda.cpp cuda_kernels.cu
    LIBRARIES benchd_burn benchd_burn_hopper benchd_cuda)
endif()
