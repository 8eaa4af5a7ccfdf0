benchd_library(benchd_text LIBRARIES benchd_os benchd_messages tomlplusplus::tomlplusplus)
benchd_unity(benchd_text)
# Only the programs that read TOML then need its library.
set_source_files_properties(toml_section.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
