benchd_library(benchd_transfer SOURCES workload.cpp LIBRARIES benchd_harness)

benchd_library(benchd_transfer_opencl SOURCES opencl.cpp LIBRARIES benchd_transfer benchd_opencl)

if(BENCHD_HAS_CUDA)
  benchd_library(benchd_transfer_cuda
    SOURCES cuda.cpp cuda_kernels.cu
    LIBRARIES benchd_transfer benchd_cuda)
endif()
