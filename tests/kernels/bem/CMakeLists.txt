benchd_kernel_test(bem_test
  SOURCES bempp.cpp conformance_test.cpp file_test.cpp plan_test.cpp problem_test.cpp
          validation_test.cpp
  LIBRARIES benchd_bem_cpu)
