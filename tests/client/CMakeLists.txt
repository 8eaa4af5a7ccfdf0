benchd_test(client_test
  SOURCES arguments_test.cpp compare_test.cpp files_test.cpp listing_test.cpp output_test.cpp
          report_test.cpp roofline_test.cpp verdicts_test.cpp
  LIBRARIES benchd_client benchd_e2e_support)
benchd_unity(client_test)
