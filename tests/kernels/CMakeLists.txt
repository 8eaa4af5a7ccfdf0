benchd_library(benchd_worker_client SOURCES worker_client.cpp LIBRARIES benchd_model)
add_dependencies(benchd_worker_client benchd-worker-cpu benchd-worker-opencl benchd_gemm_workers)
foreach(backend cuda hip sycl)
  if(TARGET benchd-worker-${backend})
    add_dependencies(benchd_worker_client benchd-worker-${backend})
  endif()
endforeach()

benchd_library(benchd_conformance
  SOURCES conformance.cpp
  LIBRARIES benchd_worker_client benchd_cpu GTest::gtest)

# benchd_kernel_test(NAME [SOURCES ...] [LIBRARIES ...]) goes into `./dev package --with-tests`.
function(benchd_kernel_test name)
  benchd_test(${name} HEADERS kernel_test_headers ${ARGN})
  target_link_libraries(${name} PRIVATE benchd_conformance)
  benchd_portable_test(${name})
endfunction()

add_subdirectory(harness)
add_subdirectory(workers/command)
add_subdirectory(workloads/checks)
add_subdirectory(workloads/bem)
add_subdirectory(workloads/cache)
add_subdirectory(workloads/gemm)
if(BENCHD_HAS_CUDA)
  add_subdirectory(workloads/gemm_cuda)
endif()
add_subdirectory(workloads/mixbench)
add_subdirectory(workloads/nbody)
add_subdirectory(workloads/spmv)
add_subdirectory(workloads/tensor)
add_subdirectory(workloads/transfer)
