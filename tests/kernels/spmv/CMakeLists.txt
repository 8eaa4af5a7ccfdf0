find_package(ZLIB REQUIRED)

benchd_kernel_test(spmv_test
  SOURCES bicgstab_test.cpp conformance_test.cpp file_test.cpp plan_test.cpp problem_test.cpp
          validation_test.cpp
  LIBRARIES benchd_spmv ZLIB::ZLIB)
