benchd_layer(benchd_server benchd_grpc benchd_unattended)
benchd_program(benchd DESTINATION bin SOURCES main.cpp LIBRARIES benchd_server CLI11::CLI11)
target_compile_options(benchd PRIVATE $<$<CONFIG:Release>:-O0>)
add_dependencies(benchd benchd-supervisor)
