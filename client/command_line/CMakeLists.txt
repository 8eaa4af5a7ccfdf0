benchd_layer(benchd_command_line benchd_model CLI11::CLI11)
set_source_files_properties(split_words.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
