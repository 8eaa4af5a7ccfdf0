benchd_library(benchd_memtest SOURCES course.cpp workload.cpp LIBRARIES benchd_harness)
benchd_unity(benchd_memtest)

benchd_library(benchd_memtest_cpu
  SOURCES cpu.cpp cpu_kernels.cpp
  LIBRARIES benchd_memtest benchd_cpu)
benchd_highway_sources(cpu_kernels.cpp)

benchd_library(benchd_memtest_opencl SOURCES opencl.cpp LIBRARIES benchd_memtest benchd_opencl)
benchd_embed(benchd_memtest_opencl opencl.cl)

if(BENCHD_HAS_CUDA)
  benchd_library(benchd_memtest_cuda
    SOURCES cuda.cpp cuda_kernels.cu
    LIBRARIES benchd_memtest benchd_cuda)
endif()
