benchd_test(server_test LIBRARIES benchd_server)
target_compile_definitions(server_test PRIVATE BENCHD_SUPERVISOR="$<TARGET_FILE:benchd-supervisor>")
add_dependencies(server_test benchd-supervisor)
