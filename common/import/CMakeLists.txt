# benchctl imports Google Benchmark's files with this, and the command worker reads what it has run.
benchd_library(benchd_import LIBRARIES benchd_model)
target_link_libraries(benchd_import PRIVATE benchd_archive nlohmann_json::nlohmann_json)
target_compile_options(benchd_import PRIVATE $<$<CONFIG:Release>:-O1>)
benchd_unity(benchd_import)
