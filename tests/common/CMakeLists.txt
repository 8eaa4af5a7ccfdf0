benchd_test(common_test
  SOURCES doctor_test.cpp json_test.cpp parameters_test.cpp statistics_test.cpp
          suggest_test.cpp units_test.cpp
  LIBRARIES benchd_common benchd_doctor benchd_storage)
