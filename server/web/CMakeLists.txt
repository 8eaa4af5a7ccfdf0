find_file(BENCHD_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3, as one script (Debian: libjs-chart.js)")

set(static ${CMAKE_CURRENT_SOURCE_DIR}/static)
set(table ${CMAKE_CURRENT_BINARY_DIR}/web_files.inc)
file(GLOB_RECURSE files CONFIGURE_DEPENDS ${static}/*)
add_custom_command(OUTPUT ${table}
  COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${static} -DCHART_JS=${BENCHD_CHART_JS} -DOUTPUT=${table}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS Embed.cmake ${files} ${BENCHD_CHART_JS})
add_custom_target(benchd_web_files DEPENDS ${table})
add_dependencies(benchd_generate benchd_web_files)

benchd_library(benchd_web SOURCES assets.cpp)
add_dependencies(benchd_web benchd_web_files)
target_include_directories(benchd_web SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
