benchd_test(harness_test
  SOURCES case_run_test.cpp cpu_usage_test.cpp memory_limit_test.cpp pcie_test.cpp sampler_test.cpp
          sensors_test.cpp shared_library_test.cpp soak_test.cpp
  LIBRARIES benchd_harness)
benchd_unity(harness_test)
