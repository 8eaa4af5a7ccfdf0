benchd_kernel_test(mixbench_test
  SOURCES conformance_test.cpp transfer_test.cpp validation_test.cpp
  LIBRARIES benchd_mixbench benchd_transfer)
benchd_unity(mixbench_test)
