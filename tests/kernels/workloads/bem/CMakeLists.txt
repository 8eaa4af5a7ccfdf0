benchd_kernel_test(bem_test SOURCES bempp.cpp LIBRARIES benchd_bem_cpu)
