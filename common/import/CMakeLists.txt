find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

# benchctl imports Google Benchmark's files with this, and the command worker reads what it has run.
benchd_library(benchd_import
  SOURCES google_benchmark.cpp import_file.cpp json_characters.cpp
  LIBRARIES benchd_common)
target_link_libraries(benchd_import PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_options(benchd_import PRIVATE $<$<CONFIG:Release>:-O1>)
benchd_unity(benchd_import)
