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
  # Ada runs Ampere's code, which has no fp8.
  if(CMAKE_CUDA_ARCHITECTURES MATCHES "8[06]" AND NOT CMAKE_CUDA_ARCHITECTURES MATCHES 89)
    set_property(TARGET benchd_tensor_cuda APPEND PROPERTY CUDA_ARCHITECTURES 89-real)
  endif()
endif()
