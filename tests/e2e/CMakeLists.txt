# Temporary daemons and benchctl processes, for any test or benchmark. It needs no GoogleTest.
benchd_library(benchd_e2e_support
  SOURCES support/daemon.cpp support/http.cpp support/lab.cpp support/process.cpp support/relay.cpp
          support/scratch.cpp
  LIBRARIES benchd_client)
target_compile_options(benchd_e2e_support PRIVATE -O0)
benchd_unity(benchd_e2e_support)

# In a directory of its own, so that a daemon can be given this worker alone.
benchd_test_program(benchd-worker-fake SOURCES fake_worker.cpp LIBRARIES benchd_common)
set_target_properties(benchd-worker-fake PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${BENCHD_TEST_DIR}/fake-workers)

add_library(clock_ahead MODULE clock_ahead.cpp)
set_target_properties(clock_ahead PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${BENCHD_TEST_DIR})

benchd_test(e2e_test
  SOURCES fleet_record_test.cpp hub_faults_test.cpp hub_test.cpp dashboard_link_test.cpp http_test.cpp openapi_test.cpp
          prometheus_test.cpp api_test.cpp command_line_test.cpp fake_node.cpp files_test.cpp
          nbody_test.cpp restart_test.cpp roofline_test.cpp scheduling_test.cpp user_daemon_test.cpp
          watch_test.cpp worker_faults_test.cpp export_test.cpp import_test.cpp python_test.cpp
          suite_test.cpp access_test.cpp roles_test.cpp tcp_node.cpp tls_test.cpp check_test.cpp
          telemetry_test.cpp compare_test.cpp holds_test.cpp run_test.cpp own_benchmarks_test.cpp
          sandbox_test.cpp verdicts_test.cpp upkeep_test.cpp storage_faults_test.cpp
          clones_test.cpp connections_test.cpp
  LIBRARIES benchd_e2e_support
  PRECOMPILE <benchd/v1/job.pb.h> <filesystem>)
target_compile_definitions(e2e_test PRIVATE BENCHD_DEPLOY_DIR="${PROJECT_SOURCE_DIR}/deploy")
add_dependencies(e2e_test benchctl benchd benchd-supervisor benchd-worker-fake clock_ahead)
# ./dev stress lends the release build's real workers to a sanitized daemon.
if(NOT BENCHD_SANITIZE)
  add_dependencies(e2e_test benchd-worker-command benchd-worker-cpu benchd-worker-opencl)
endif()
benchd_unity(e2e_test)

find_package(benchmark CONFIG QUIET)
if(benchmark_FOUND)
  benchd_test_program(sort-benchmark
    SOURCES ${PROJECT_SOURCE_DIR}/examples/workloads/sort_benchmark.cpp
    LIBRARIES benchmark::benchmark_main)
  add_dependencies(e2e_test sort-benchmark)
endif()
