# The daemon examines its host with this, and so does benchctl when it cannot reach the daemon.
benchd_library(benchd_doctor SOURCES gpus.cpp host.cpp LIBRARIES benchd_common benchd_service)
benchd_unity(benchd_doctor)
target_compile_options(benchd_doctor PRIVATE -O0)
