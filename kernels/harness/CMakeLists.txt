pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)

benchd_library(benchd_harness
  SOURCES backend.cpp case_run.cpp declarations.cpp host.cpp input_file.cpp parameters.cpp
          planner.cpp random.cpp sampler.cpp shared_library.cpp stopping_rule.cpp table_reader.cpp
          text_reader.cpp worker.cpp workload.cpp
  LIBRARIES benchd_common PkgConfig::HWLOC ${CMAKE_DL_LIBS})
