benchd_kernel_test(transfer_test
  SOURCES conformance_test.cpp validation_test.cpp
  LIBRARIES benchd_transfer)
