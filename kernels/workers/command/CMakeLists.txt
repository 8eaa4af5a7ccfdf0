pkg_check_modules(RE2 REQUIRED re2)

benchd_library(benchd_command LIBRARIES benchd_harness benchd_import)
target_link_libraries(benchd_command PRIVATE benchd_opencl ZLIB::ZLIB)
# Not its compiler flags, which name a C++ standard.
target_include_directories(benchd_command SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})
target_link_libraries(benchd_command PRIVATE ${RE2_LINK_LIBRARIES})
target_compile_definitions(benchd_command PRIVATE CL_TARGET_OPENCL_VERSION=120)
# It spends its time waiting for a command.
target_compile_options(benchd_command PRIVATE -O1)
benchd_unity(benchd_command)

benchd_program(benchd-worker-command DESTINATION ${BENCHD_WORKER_DIR}
  SOURCES main.cpp
  LIBRARIES benchd_command)
