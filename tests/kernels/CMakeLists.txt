benchd_library(benchd_worker_client SOURCES worker_client.cpp LIBRARIES benchd_common)
add_dependencies(benchd_worker_client benchd-worker-cpu benchd-worker-opencl benchd_gemm_workers)
foreach(backend cuda hip sycl)
  if(TARGET benchd-worker-${backend})
    add_dependencies(benchd_worker_client benchd-worker-${backend})
  endif()
endforeach()

benchd_library(benchd_conformance
  SOURCES conformance.cpp
  LIBRARIES benchd_worker_client benchd_cpu GTest::gtest)

# benchd_kernel_test(NAME SOURCES ... LIBRARIES ...)
# These go into `./dev package --with-tests`. Their kernels take every core, so they run alone.
function(benchd_kernel_test name)
  benchd_test(${name} ${ARGN} PRECOMPILE <benchd/v1/worker.pb.h> PROPERTIES RUN_SERIAL ON)
  target_link_libraries(${name} PRIVATE benchd_conformance)
  benchd_portable_test(${name})
  benchd_unity(${name})
endfunction()

add_subdirectory(harness)
add_subdirectory(command)
add_subdirectory(checks)

add_subdirectory(bem)
add_subdirectory(gemm)
add_subdirectory(mixbench)
add_subdirectory(nbody)
add_subdirectory(spmv)
add_subdirectory(transfer)
