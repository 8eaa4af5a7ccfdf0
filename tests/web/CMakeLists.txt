# The dashboard's tests are run by Node.js, and all but the first drive Chromium.
foreach(name core_test charts_test gpu_test links_test states_test trust_test views_test)
  add_test(NAME web.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${name})
  set_tests_properties(web.${name} PROPERTIES
    LABELS web SKIP_RETURN_CODE 77 RESOURCE_LOCK chromium
    ENVIRONMENT BENCHD_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
