find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

set(BENCHD_TEST_DIR libexec/benchd/tests)
add_custom_target(tests)

# Optimising test code takes far longer than running it does.
get_directory_property(product_options COMPILE_OPTIONS)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)
benchd_precompile(api_test_headers
  HEADERS <gmock/gmock.h> <benchd/v1/check.pb.h> <benchd/v1/fleet.pb.h> <benchd/v1/worker.pb.h>
  LIBRARIES benchd_headers GTest::gmock)
benchd_precompile(kernel_test_headers
  HEADERS <gmock/gmock.h> <benchd/v1/worker.pb.h>
  LIBRARIES benchd_harness GTest::gmock)

# benchd_test_program(NAME SOURCES ... [LIBRARIES ...])
# A program that tests or benchmarks need. It is built by the target `tests`, into BENCHD_TEST_DIR.
function(benchd_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE benchd_options ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${BENCHD_TEST_DIR})
  add_dependencies(tests ${name})
endfunction()

# benchd_test(NAME [HEADERS TARGET] [SOURCES ...] [LIBRARIES ...])
# A GoogleTest program of every *_test.cpp in and below the folder, and of SOURCES. ctest runs its
# cases one by one. Those that have a device for a parameter take every core, so they run alone.
function(benchd_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADERS" "SOURCES;LIBRARIES")
  if(NOT arg_HEADERS)
    set(arg_HEADERS api_test_headers)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
  benchd_test_program(${name}
    SOURCES ${sources} ${arg_SOURCES}
    LIBRARIES ${arg_LIBRARIES} ${arg_HEADERS} GTest::gmock_main rapidcheck)
  benchd_unity(${name})
  target_precompile_headers(${name} REUSE_FROM ${arg_HEADERS})
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  set(properties LABELS ${name} ENVIRONMENT RC_PARAMS=seed=1)
  set(on_a_device "*_cpu:*_gpu")
  gtest_discover_tests(${name} ${discovery} TEST_FILTER "-${on_a_device}" PROPERTIES ${properties})
  if(arg_HEADERS STREQUAL kernel_test_headers)
    gtest_discover_tests(${name} ${discovery} TEST_FILTER ${on_a_device}
      PROPERTIES ${properties} RUN_SERIAL ON)
  endif()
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
