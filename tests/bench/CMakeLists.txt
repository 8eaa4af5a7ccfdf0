benchd_test_program(benchd-bench
  SOURCES contest.cpp main.cpp report.cpp daemon.cpp bem.cpp ../kernels/workloads/bem/bempp.cpp
          dashboard.cpp
          check.cpp export.cpp gemm.cpp hub.cpp http.cpp nbody.cpp roofline.cpp spmv.cpp sycl.cpp
          hardware.cpp telemetry.cpp store.cpp synthetic_lab.cpp whole_device.cpp
          sparse_sample.cpp
  LIBRARIES benchd_worker_client)
target_link_libraries(benchd-bench PRIVATE benchd_e2e_support benchd_storage benchd_server)
add_dependencies(benchd-bench benchctl benchd benchd-worker-fake)
target_compile_definitions(benchd-bench PRIVATE
  BENCHD_WEB_SCRIPT="${PROJECT_SOURCE_DIR}/tests/web/run.sh")
benchd_portable_test(benchd-bench)
benchd_unity(benchd-bench)
