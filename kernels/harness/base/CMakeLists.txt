benchd_library(benchd_harness_base LIBRARIES benchd_model OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
benchd_unity(benchd_harness_base)
