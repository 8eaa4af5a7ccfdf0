benchd_library(benchd_mixbench
  SOURCES reference.cpp validation.cpp workload.cpp
  LIBRARIES benchd_harness)
benchd_unity(benchd_mixbench)
# The reference says where it rounds.
target_compile_options(benchd_mixbench PRIVATE -ffp-contract=off)

benchd_library(benchd_mixbench_cpu
  SOURCES cpu.cpp cpu_kernels.cpp
  LIBRARIES benchd_mixbench benchd_cpu)
benchd_highway_sources(cpu_kernels.cpp)

benchd_library(benchd_mixbench_opencl SOURCES opencl.cpp LIBRARIES benchd_mixbench benchd_opencl)
benchd_embed(benchd_mixbench_opencl opencl.cl)

if(BENCHD_HAS_CUDA)
  benchd_library(benchd_mixbench_cuda
    SOURCES cuda.cpp cuda_kernels.cu
    LIBRARIES benchd_mixbench benchd_cuda)
endif()
