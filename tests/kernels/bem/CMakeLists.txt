benchd_kernel_test(bem_test
  SOURCES bempp.cpp conformance_test.cpp files_test.cpp problem_test.cpp
  LIBRARIES benchd_bem_cpu)
