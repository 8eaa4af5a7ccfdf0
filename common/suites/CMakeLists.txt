# benchctl reads the suite that it submits, and the daemon those that it holds to be official.
benchd_library(benchd_suites SOURCES suite_file.cpp LIBRARIES benchd_common PkgConfig::TOML)
benchd_embed(benchd_suites quick.toml standard.toml)
target_compile_options(benchd_suites PRIVATE -O0)
install(FILES quick.toml standard.toml DESTINATION share/benchd/suites)
