benchd_test(storage_test
  SOURCES copy_test.cpp database_test.cpp files_test.cpp series_test.cpp stores_test.cpp
          upkeep_test.cpp
  LIBRARIES benchd_storage)
target_compile_definitions(storage_test PRIVATE BENCHD_SCHEMAS="${CMAKE_CURRENT_SOURCE_DIR}/schemas")
set_target_properties(storage_test PROPERTIES UNITY_BUILD ON)
