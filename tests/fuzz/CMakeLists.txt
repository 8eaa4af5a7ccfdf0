# libFuzzer's targets. Without the preset `fuzz` they are only there for the linter to read.

find_package(OpenSSL REQUIRED)
find_package(SQLiteCpp CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(RE2 REQUIRED re2)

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
    # What else those sources call need not be linked, once the coverage tables stop holding on to it.
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer LINKER:-z,start-stop-gc)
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
  PARSERS client/import/mixbench_output.cpp client/import/readers.cpp server/devices/catalog.cpp
          server/import/admission.cpp server/queue/keys.cpp storage/backup.cpp storage/digest.cpp
          storage/file_store.cpp storage/state_directory.cpp storage/upgrade.cpp
  LIBRARIES benchd_import benchd_service SQLiteCpp OpenSSL::Crypto ZLIB::ZLIB)
benchd_fuzzer(matrix_market
  PARSERS kernels/harness/text_reader.cpp kernels/spmv/assembly.cpp kernels/spmv/matrix.cpp
          kernels/spmv/matrix_file.cpp kernels/spmv/text_pieces.cpp
  LIBRARIES ZLIB::ZLIB)
benchd_fuzzer(messages
  PARSERS server/queue/results.cpp server/text.cpp server/workers/event_reader.cpp
          storage/digest.cpp
  LIBRARIES benchd_service SQLiteCpp)
benchd_fuzzer(settings
  PARSERS common/suites/suite_file.cpp server/config.cpp
          server/config_file.cpp server/text.cpp
  LIBRARIES benchd_remote PkgConfig::TOML)
target_include_directories(fuzz-settings SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(fuzz-settings PRIVATE BENCHD_WORKER_DIR="")
benchd_fuzzer(tables PARSERS kernels/bem/point_file.cpp kernels/nbody/body_file.cpp ${table_reader})
benchd_fuzzer(values
  PARSERS common/cgroup.cpp kernels/sensors/cpu_usage.cpp kernels/sensors/pcie.cpp
          kernels/sensors/system_files.cpp
  LIBRARIES benchd_remote)
