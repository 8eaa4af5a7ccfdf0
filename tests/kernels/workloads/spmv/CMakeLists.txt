benchd_kernel_test(spmv_test LIBRARIES benchd_spmv ZLIB::ZLIB)
