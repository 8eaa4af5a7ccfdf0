find_package(ZLIB REQUIRED)

benchd_kernel_test(spmv_test
  SOURCES bicgstab_test.cpp conformance_test.cpp matrices_test.cpp matrix_market_test.cpp
  LIBRARIES benchd_spmv ZLIB::ZLIB)
benchd_unity(spmv_test)
