benchd_kernel_test(nbody_test
  SOURCES body_file_test.cpp conformance_test.cpp nbabel_test.cpp problem_test.cpp
          validation_test.cpp
  LIBRARIES benchd_nbody)
