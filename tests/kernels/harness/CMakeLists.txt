benchd_test(harness_test
  SOURCES case_run_test.cpp sampler_test.cpp shared_library_test.cpp
  LIBRARIES benchd_harness)
