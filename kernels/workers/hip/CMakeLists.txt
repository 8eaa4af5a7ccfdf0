find_program(BENCHD_HIP_COMPILER hipcc PATHS /opt/rocm/bin)
if(BENCHD_HIP_COMPILER)
  cmake_path(GET BENCHD_HIP_COMPILER PARENT_PATH bin)
  find_path(BENCHD_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ${bin}/../include)
  find_library(BENCHD_HIP_LIBRARY amdhip64 HINTS ${bin}/../lib)
endif()
if(NOT (BENCHD_HIP_COMPILER AND BENCHD_HIP_INCLUDE_DIR AND BENCHD_HIP_LIBRARY))
  message(STATUS "The HIP worker is left out")
  return()
endif()
set(backend ${PROJECT_SOURCE_DIR}/kernels/backends/hip)

set(BENCHD_HIP_ARCHITECTURES "gfx90a;gfx1030" CACHE STRING "AMD GPUs to compile for")
list(TRANSFORM BENCHD_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
list(JOIN BENCHD_HIP_ARCHITECTURES " " architecture_names)

# The kernels, their launchers, the buffers and the timer are CUDA's own files. They find the
# headers of as_cuda/ in place of the toolkit's. Atomics are safe on memory from hipMalloc().
benchd_compile_with(kernels
  COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${BENCHD_HIP_COMPILER} -std=c++17 ${architectures}
          -munsafe-fp-atomics -Wno-unused-command-line-argument
          -include hip/hip_runtime.h -I${backend}/as_cuda
  SOURCES ../../backends/cuda/comparison.cu ../../backends/cuda/eviction.cu
          ../../workloads/mixbench/cuda_kernels.cu ../../workloads/nbody/cuda_kernels.cu)

benchd_program(benchd-worker-hip DESTINATION ${BENCHD_WORKER_DIR}
  SOURCES ${backend}/api.cpp ${backend}/backend.cpp main.cpp ../../backends/cuda/buffer.cpp
          ../../backends/cuda/device.cpp ../../workloads/mixbench/cuda.cpp
          ../../workloads/nbody/cuda.cpp ${kernels}
  LIBRARIES benchd_mixbench benchd_nbody ${BENCHD_HIP_LIBRARY})
target_include_directories(benchd-worker-hip SYSTEM PRIVATE ${backend}/as_cuda ${BENCHD_HIP_INCLUDE_DIR})
target_compile_definitions(benchd-worker-hip PRIVATE
  __HIP_PLATFORM_AMD__ BENCHD_HIP_ARCHITECTURES="${architecture_names}")
# HIP, unlike CUDA, warns of every status that is not read.
target_compile_options(benchd-worker-hip PRIVATE -Wno-unused-result)
set_target_properties(benchd-worker-hip PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
benchd_unity(benchd-worker-hip)
