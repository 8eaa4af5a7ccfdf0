benchd_library(benchd_tensor SOURCES reference.cpp workload.cpp LIBRARIES benchd_harness)
benchd_unity(benchd_tensor)

benchd_library(benchd_tensor_cpu SOURCES cpu.cpp LIBRARIES benchd_tensor benchd_cpu)

if(BENCHD_HAS_CUDA)
  # No other GPU can run wgmma, whatever the build is for.
  benchd_library(benchd_tensor_wgmma SOURCES cuda_wgmma.cu)
  set_target_properties(benchd_tensor_wgmma PROPERTIES CUDA_ARCHITECTURES 90a-real)

  benchd_library(benchd_tensor_cuda
    SOURCES cuda.cpp cuda_mma.cu cuda_volta.cu
    LIBRARIES benchd_tensor benchd_tensor_wgmma benchd_cuda)
  benchd_compile_for_ada(benchd_tensor_cuda)
endif()
