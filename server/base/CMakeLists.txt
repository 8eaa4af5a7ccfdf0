benchd_layer(benchd_server_base benchd_remote benchd_storage spdlog::spdlog)
target_compile_definitions(benchd_server_base PRIVATE BENCHD_WORKER_DIR="${BENCHD_WORKER_DIR}")
