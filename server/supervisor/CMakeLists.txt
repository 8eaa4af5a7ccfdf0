benchd_library(benchd_supervision LIBRARIES fmt::fmt)
benchd_program(benchd-supervisor DESTINATION ${BENCHD_WORKER_DIR}
  SOURCES main.cpp
  LIBRARIES benchd_supervision)
