find_package(OpenMP REQUIRED COMPONENTS CXX)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)

benchd_library(benchd_harness
  SOURCES backend.cpp case_run.cpp checker.cpp circumstances.cpp declarations.cpp driver_cpus.cpp
          host.cpp input_file.cpp parameters.cpp planner.cpp random.cpp sampler.cpp
          shared_library.cpp soak.cpp stopping_rule.cpp sustain.cpp table_reader.cpp text_reader.cpp
          timeline.cpp verbs.cpp worker.cpp workload.cpp
  LIBRARIES benchd_common OpenMP::OpenMP_CXX PkgConfig::HWLOC ${CMAKE_DL_LIBS})

# These share their large headers, and are compiled as one unit to read them once.
if(NOT CMAKE_UNITY_BUILD)
  set_target_properties(benchd_harness PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(circumstances.cpp timeline.cpp verbs.cpp
    PROPERTIES UNITY_GROUP watching)
  set_source_files_properties(case_run.cpp soak.cpp PROPERTIES UNITY_GROUP running)
endif()
