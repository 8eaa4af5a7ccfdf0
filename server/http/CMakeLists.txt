find_package(OpenSSL REQUIRED)

# Each list is compiled as one unit. Only the second reads Asio and Beast.
set(api
  api.cpp csv_replies.cpp events.cpp exchange.cpp exposition.cpp metrics.cpp openapi.cpp pages.cpp
  filter_checks.cpp parameters.cpp routes.cpp target.cpp)
set(transport connection.cpp server.cpp site.cpp wire.cpp)

benchd_library(benchd_http
  SOURCES ${api} ${transport}
  LIBRARIES benchd_server benchd_web OpenSSL::SSL)
target_compile_options(benchd_http PRIVATE $<$<CONFIG:Release>:-O1>)
if(NOT CMAKE_UNITY_BUILD)
  set_target_properties(benchd_http PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(group api transport)
    set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endif()
