# libFuzzer's targets. Without the preset `fuzz` they are only there for the linter to read.

set_directory_properties(PROPERTIES COMPILE_OPTIONS "${product_options}")
add_custom_target(fuzzers)
add_library(fuzz_entry OBJECT entry.cpp)
target_link_libraries(fuzz_entry PUBLIC benchd_options benchd_model)

# benchd_fuzzer(NAME LIBRARY...) makes fuzz-NAME from NAME.cpp.
function(benchd_fuzzer name)
  if(BENCHD_SANITIZE MATCHES fuzzer)
    add_executable(fuzz-${name} ${name}.cpp)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz-${name} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    add_dependencies(fuzzers fuzz-${name})
  else()
    add_library(fuzz-${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(fuzz-${name} PRIVATE fuzz_entry ${ARGN})
endfunction()

benchd_fuzzer(archive benchd_archive)
benchd_fuzzer(definition benchd_command)
benchd_fuzzer(http benchd_http)
benchd_fuzzer(import benchd_admission benchd_formats)
benchd_fuzzer(matrix_market benchd_spmv)
benchd_fuzzer(mesh benchd_bem)
benchd_fuzzer(messages benchd_queue)
benchd_fuzzer(settings benchd_server)
benchd_fuzzer(tables benchd_bem benchd_nbody)
benchd_fuzzer(values benchd_remote benchd_sensors)
