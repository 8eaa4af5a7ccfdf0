cmake_minimum_required(VERSION 3.25)
project(benchd VERSION 0.1.0 LANGUAGES C CXX)

option(BENCHD_TESTS "Add the tests and benchmarks, which only the target `tests` builds" OFF)
option(BENCHD_CUDA "Build the CUDA worker if nvcc is found" ON)
option(BENCHD_WERROR "Treat warnings as errors" OFF)

include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(proto)
add_subdirectory(common)
add_subdirectory(kernels)
add_subdirectory(storage)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(examples)
add_subdirectory(deploy)

if(BENCHD_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
