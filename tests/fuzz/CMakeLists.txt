# libFuzzer's targets. Without the preset `fuzz` they are only there for the linter to read.

find_package(ZLIB REQUIRED)

add_custom_target(fuzzers)
add_library(fuzz_entry OBJECT entry.cpp)
target_link_libraries(fuzz_entry PUBLIC benchd_options benchd_common)

# benchd_fuzzer(NAME PARSERS SOURCE... [LIBRARIES ...]) makes fuzz-NAME from NAME.cpp. Naming the
# parser's own sources saves compiling the rest of its library with instrumentation.
function(benchd_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PARSERS;LIBRARIES")
  if(BENCHD_SANITIZE MATCHES fuzzer)
    list(TRANSFORM arg_PARSERS PREPEND ${PROJECT_SOURCE_DIR}/)
    add_executable(fuzz-${name} ${name}.cpp ${arg_PARSERS})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz-${name} PROPERTIES
      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    add_dependencies(fuzzers fuzz-${name})
  else()
    add_library(fuzz-${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(fuzz-${name} PRIVATE fuzz_entry ${arg_LIBRARIES})
endfunction()

set(table_reader kernels/harness/table_reader.cpp kernels/harness/text_reader.cpp)

benchd_fuzzer(definition
  PARSERS kernels/command/arguments.cpp kernels/command/definition_file.cpp
          kernels/command/reading.cpp kernels/harness/declarations.cpp
  LIBRARIES benchd_import PkgConfig::TOML ${RE2_LINK_LIBRARIES})
benchd_fuzzer(gmsh
  PARSERS kernels/bem/gmsh_file.cpp kernels/bem/surface.cpp kernels/harness/random.cpp
          ${table_reader})
benchd_fuzzer(http
  PARSERS server/http/exchange.cpp server/http/parameters.cpp server/http/target.cpp
          server/http/wire.cpp server/text.cpp
  LIBRARIES benchd_service)
benchd_fuzzer(import
  PARSERS client/import/mixbench_output.cpp client/import/readers.cpp
  LIBRARIES benchd_import ZLIB::ZLIB)
benchd_fuzzer(matrix_market
  PARSERS kernels/harness/text_reader.cpp kernels/spmv/assembly.cpp kernels/spmv/matrix.cpp
          kernels/spmv/matrix_market.cpp kernels/spmv/text_pieces.cpp
  LIBRARIES ZLIB::ZLIB)
benchd_fuzzer(messages PARSERS server/text.cpp server/workers/event_reader.cpp)
benchd_fuzzer(tables PARSERS kernels/bem/point_file.cpp kernels/nbody/body_file.cpp ${table_reader})
benchd_fuzzer(values LIBRARIES benchd_remote)
