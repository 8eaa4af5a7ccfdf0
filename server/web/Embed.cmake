# cmake -DDIRECTORY=... -DCHART_JS=... -DOUTPUT=... -P Embed.cmake
# Writes the rows of the table in assets.cpp.

set(type.css "text/css; charset=utf-8")
set(type.html "text/html; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")

function(embed path file)
  cmake_path(GET file EXTENSION LAST_ONLY extension)
  file(READ ${file} text)
  file(APPEND ${OUTPUT} "{\"/${path}\", {\"${type${extension}}\", R\"embedded(${text})embedded\"sv}},\n")
endfunction()

file(WRITE ${OUTPUT} "")
embed(chart.min.js ${CHART_JS})
file(GLOB_RECURSE paths RELATIVE ${DIRECTORY}
     ${DIRECTORY}/*.css ${DIRECTORY}/*.html ${DIRECTORY}/*.js ${DIRECTORY}/*.svg)
foreach(path IN LISTS paths)
  embed(${path} ${DIRECTORY}/${path})
endforeach()
