benchd_test(storage_test
  SOURCES copy_test.cpp
          database_test.cpp files_test.cpp series_test.cpp stores_test.cpp
  LIBRARIES benchd_storage)
set_target_properties(storage_test PROPERTIES UNITY_BUILD ON)
