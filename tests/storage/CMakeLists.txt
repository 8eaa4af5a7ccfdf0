benchd_test(storage_test LIBRARIES benchd_storage)
target_compile_definitions(storage_test PRIVATE BENCHD_SCHEMAS="${CMAKE_CURRENT_SOURCE_DIR}/schemas")
