benchd_library(benchd_cache SOURCES problem.cpp reference.cpp workload.cpp LIBRARIES benchd_harness)
benchd_unity(benchd_cache)

benchd_library(benchd_cache_cpu SOURCES cpu.cpp cpu_kernels.cpp LIBRARIES benchd_cache benchd_cpu)
benchd_highway_sources(cpu_kernels.cpp)

benchd_library(benchd_cache_opencl SOURCES opencl.cpp LIBRARIES benchd_cache benchd_opencl)
benchd_embed(benchd_cache_opencl opencl.cl)

if(BENCHD_HAS_CUDA)
  benchd_library(benchd_cache_cuda
    SOURCES cuda.cpp cuda_kernels.cu
    LIBRARIES benchd_cache benchd_cuda)
endif()
