benchd_library(benchd_common
  SOURCES csv.cpp csv_records.cpp json.cpp cgroup.cpp methods.cpp moment.cpp parameters.cpp
          statistics.cpp suggest.cpp units.cpp utf8.cpp version.cpp words.cpp
  LIBRARIES benchd_messages fmt::fmt Boost::headers)
target_compile_definitions(benchd_common PRIVATE BENCHD_VERSION="${PROJECT_VERSION}")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  # Or GCC notes, for pages, that it passes Boost.Math's pairs otherwise than GCC 9 did.
  set_property(SOURCE statistics.cpp PROPERTY COMPILE_OPTIONS -Wno-psabi)
endif()

add_subdirectory(doctor)
add_subdirectory(import)
add_subdirectory(remote)
add_subdirectory(suites)
