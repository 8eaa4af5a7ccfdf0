benchd_kernel_test(mixbench_test
  SOURCES conformance_test.cpp plan_test.cpp problem_test.cpp validation_test.cpp
  LIBRARIES benchd_mixbench)
