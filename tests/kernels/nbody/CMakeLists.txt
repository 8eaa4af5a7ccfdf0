benchd_kernel_test(nbody_test
  SOURCES conformance_test.cpp file_test.cpp nbabel_test.cpp plan_test.cpp problem_test.cpp
          validation_test.cpp
  LIBRARIES benchd_nbody)
