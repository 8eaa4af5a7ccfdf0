add_subdirectory(harness)

add_subdirectory(backends/cpu)
add_subdirectory(backends/opencl)
if(BENCHD_HAS_CUDA)
  add_subdirectory(backends/cuda)
endif()

add_subdirectory(mixbench)
add_subdirectory(bem)
add_subdirectory(gemm)
add_subdirectory(nbody)
add_subdirectory(spmv)
add_subdirectory(transfer)
