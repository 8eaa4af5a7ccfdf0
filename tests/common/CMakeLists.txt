benchd_test(common_test
  SOURCES json_test.cpp parameters_test.cpp statistics_test.cpp suggest_test.cpp units_test.cpp
          json_writer_test.cpp
          doctor_test.cpp
  LIBRARIES benchd_common benchd_doctor benchd_storage)
