benchd_library(benchd_common
  SOURCES json.cpp methods.cpp parameters.cpp statistics.cpp suggest.cpp units.cpp version.cpp
          csv.cpp csv_records.cpp json_writer.cpp moment.cpp utf8.cpp words.cpp
  LIBRARIES benchd_messages fmt::fmt Boost::headers)
target_compile_definitions(benchd_common PRIVATE BENCHD_VERSION="${PROJECT_VERSION}")

add_subdirectory(doctor)
add_subdirectory(import)
add_subdirectory(remote)
