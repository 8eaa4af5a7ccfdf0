benchd_kernel_test(gemm_test
  SOURCES conformance_test.cpp plan_test.cpp schedule_test.cpp validation_test.cpp
  LIBRARIES benchd_gemm_cpu)
