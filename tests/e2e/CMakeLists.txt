# Temporary daemons and benchctl processes, for any test or benchmark. It needs no GoogleTest.
benchd_library(benchd_e2e_support
  SOURCES support/daemon.cpp support/http.cpp support/lab.cpp support/process.cpp support/relay.cpp
          support/scratch.cpp
  LIBRARIES benchd_client)
benchd_unity(benchd_e2e_support)

# In a directory of its own, so that a daemon can be given this worker alone.
benchd_test_program(benchd-worker-fake SOURCES fake_worker.cpp LIBRARIES benchd_model)
set_target_properties(benchd-worker-fake PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${BENCHD_TEST_DIR}/fake-workers)

add_library(aborting_driver MODULE aborting_driver.cpp)
add_library(clock_ahead MODULE clock_ahead.cpp)
set_target_properties(aborting_driver clock_ahead PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${BENCHD_TEST_DIR})

benchd_test(e2e_test SOURCES fake_node.cpp tcp_node.cpp LIBRARIES benchd_e2e_support)
target_compile_definitions(e2e_test PRIVATE
  BENCHD_DEPLOY_DIR="${PROJECT_SOURCE_DIR}/deploy"
  BENCHD_OPENCL_VENDORS="${BENCHD_CONDA}/etc/OpenCL/vendors")
add_dependencies(e2e_test benchctl benchd benchd-supervisor benchd-worker-fake aborting_driver
                 clock_ahead)
# ./dev stress lends the release build's real workers to a sanitized daemon.
if(NOT BENCHD_SANITIZE)
  add_dependencies(e2e_test benchd-worker-command benchd-worker-cpu benchd-worker-opencl)
endif()

find_package(benchmark CONFIG QUIET)
if(benchmark_FOUND)
  benchd_test_program(sort-benchmark
    SOURCES ${PROJECT_SOURCE_DIR}/examples/workloads/sort_benchmark.cpp
    LIBRARIES benchmark::benchmark_main)
  add_dependencies(e2e_test sort-benchmark)
endif()
