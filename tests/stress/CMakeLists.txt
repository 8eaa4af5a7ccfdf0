# `./dev stress` builds and runs it. It is no part of the target `tests`.
add_executable(benchd-stress
  caller.cpp kills.cpp load.cpp main.cpp storage_faults.cpp support.cpp)
target_link_libraries(benchd-stress PRIVATE benchd_e2e_support benchd_storage GTest::gmock)
set_target_properties(benchd-stress PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${BENCHD_TEST_DIR})
add_dependencies(benchd-stress benchctl benchd benchd-worker-fake)
benchd_unity(benchd-stress)
