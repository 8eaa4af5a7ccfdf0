benchd_layer(benchd_predict benchd_roofline benchd_server_base)

file(GLOB references CONFIGURE_DEPENDS references/*.json)
foreach(file IN LISTS references)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/benchd/references/${name} COPYONLY)
endforeach()
install(FILES ${references} DESTINATION share/benchd/references)
