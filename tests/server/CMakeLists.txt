benchd_test(server_test
  SOURCES catalog_test.cpp check_test.cpp compare_test.cpp config_test.cpp
          health_statistics_test.cpp host_locks_test.cpp http_api_test.cpp keyring_test.cpp
          keys_test.cpp metrics_test.cpp overview_test.cpp planner_test.cpp reprobe_test.cpp
          roofline_test.cpp scheduler_test.cpp service_test.cpp unix_listener_test.cpp
          crowding_test.cpp
          watch_test.cpp worker_output_test.cpp
  LIBRARIES benchd_server benchd_http)
set_target_properties(server_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(server_test PRIVATE BENCHD_SUPERVISOR="$<TARGET_FILE:benchd-supervisor>")
add_dependencies(server_test benchd-supervisor)
