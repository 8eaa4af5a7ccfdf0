benchd_library(benchd_model LIBRARIES benchd_text)
benchd_unity(benchd_model)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  # Or GCC notes, for pages, that it passes Boost.Math's pairs otherwise than GCC 9 did.
  target_compile_options(benchd_model PRIVATE -Wno-psabi)
endif()
