find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

set(BENCHD_TEST_DIR libexec/benchd/tests)
add_custom_target(tests)

# benchd_test_program(NAME SOURCES ... [LIBRARIES ...] [PRECOMPILE HEADER...])
# A program that tests or benchmarks need. It is built by the target `tests`, into BENCHD_TEST_DIR.
function(benchd_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;PRECOMPILE")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE benchd_options ${arg_LIBRARIES})
  target_precompile_headers(${name} PRIVATE ${arg_PRECOMPILE})
  # Optimising test code takes far longer than running it does.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${BENCHD_TEST_DIR})
  add_dependencies(tests ${name})
endfunction()

# benchd_test(NAME SOURCES ... [LIBRARIES ...] [PRECOMPILE HEADER...] [PROPERTIES NAME VALUE...])
# A GoogleTest program whose cases ctest runs one by one. RapidCheck's seed is fixed.
function(benchd_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PROPERTIES")
  benchd_test_program(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE GTest::gmock_main rapidcheck)
  target_precompile_headers(${name} PRIVATE <gmock/gmock.h>)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES LABELS ${name} ENVIRONMENT RC_PARAMS=seed=1 ${arg_PROPERTIES})
endfunction()

# benchd_portable_test(NAME) puts a test program into `./dev package --with-tests`.
add_custom_target(portable_tests)
function(benchd_portable_test name)
  add_dependencies(portable_tests ${name})
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/portable_tests/${name} CONTENT $<TARGET_FILE:${name}>)
endfunction()

foreach(part common kernels storage server client e2e web bench fuzz stress)
  add_subdirectory(${part})
endforeach()
