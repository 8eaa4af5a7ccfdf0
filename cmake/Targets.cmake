# How every target of the project is compiled, laid out and installed.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Kernels ask for -O3 themselves; elsewhere it only lengthens the build.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_program(CCACHE ccache)
if(CCACHE)
  # Without this sloppiness ccache gives up on everything that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

# The build tree has the installed layout, so programs find each other the same way in both.
set(BENCHD_WORKER_DIR libexec/benchd)
set(BENCHD_BUNDLED_LIBRARY_DIR lib/benchd)

# Each program carries only the functions that it can reach.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffunction-sections;-fdata-sections>")
add_link_options(LINKER:--gc-sections)

add_library(benchd_options INTERFACE)
target_include_directories(benchd_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(benchd_options INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-pthread -Wall -Wextra -Wshadow -Wno-missing-field-initializers>
  $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${BENCHD_WERROR}>>:-Werror>
  $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${BENCHD_WERROR}>>:-Werror=all-warnings>)
# Before glibc 2.34 these were libraries of their own.
target_link_libraries(benchd_options INTERFACE -pthread ${CMAKE_DL_LIBS})
# Every shared library that is not needed costs start-up time.
target_link_options(benchd_options INTERFACE LINKER:--as-needed)
if(BENCHD_SANITIZE)
  target_compile_options(benchd_options INTERFACE
    -fsanitize=${BENCHD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  # It would give protobuf's maps more members in our code than in the system's library.
  target_compile_options(benchd_options INTERFACE -U__SANITIZE_THREAD__)
  target_compile_definitions(benchd_options INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(benchd_options INTERFACE -fsanitize=${BENCHD_SANITIZE})
endif()

# benchd_library(NAME [SOURCES ...] [LIBRARIES ...])
# Without SOURCES it is the folder: every .cpp file there but main.cpp.
function(benchd_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(NOT arg_SOURCES)
    file(GLOB arg_SOURCES CONFIGURE_DEPENDS *.cpp)
    list(FILTER arg_SOURCES EXCLUDE REGEX "/main\\.cpp$")
  endif()
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC benchd_options ${arg_LIBRARIES})
endfunction()

# benchd_unity(TARGET) compiles a target's sources together, which reads their headers once. Names
# in anonymous namespaces must then differ.
function(benchd_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
endfunction()

# benchd_layer(NAME [LIBRARY...]) is a folder of the daemon, its storage or benchctl. These spend
# their time waiting, so more optimisation would only lengthen the build.
function(benchd_layer name)
  benchd_library(${name} LIBRARIES benchd_headers ${ARGN})
  benchd_unity(${name})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_precompile_headers(${name} REUSE_FROM benchd_headers)
endfunction()

# benchd_program(NAME DESTINATION DIR SOURCES ... [LIBRARIES ...])
function(benchd_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESTINATION" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE benchd_options ${arg_LIBRARIES})
  file(RELATIVE_PATH bundled /${arg_DESTINATION} /${BENCHD_BUNDLED_LIBRARY_DIR})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${arg_DESTINATION}
    INSTALL_RPATH "$ORIGIN/${bundled}")
  install(TARGETS ${name} DESTINATION ${arg_DESTINATION})
endfunction()

# benchd_precompile(NAME HEADERS ... LIBRARIES ...) makes headers for other targets to reuse.
function(benchd_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  benchd_library(${name} SOURCES ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp LIBRARIES ${arg_LIBRARIES})
  target_precompile_headers(${name} PRIVATE
    <algorithm> <chrono> <filesystem> <fstream> <functional> <map> <ranges> <set> <sstream> <thread>
    <fmt/format.h> ${arg_HEADERS})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# benchd_compile_with(OBJECTS COMMAND COMPILER FLAG... SOURCES FILE...) compiles files with a
# compiler that CMake does not drive, and lists the objects in the variable OBJECTS.
function(benchd_compile_with result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;SOURCES")
  set(objects)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
    string(REPLACE "/" "_" name ${relative})
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND ${arg_COMMAND} -O3 -DNDEBUG -fPIC -Wall -Wextra -Wno-missing-field-initializers
              $<$<BOOL:${BENCHD_WERROR}>:-Werror>
              -I${PROJECT_SOURCE_DIR} -isystem ${PROJECT_BINARY_DIR}/generated
              -MD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source} benchd_generate
      DEPFILE ${object}.d
      COMMENT "Compiling ${relative}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  set(${result} ${objects} PARENT_SCOPE)
endfunction()

# benchd_embed(TARGET FILE...) makes each file's text available as a string literal:
#   constexpr std::string_view source =
#   #include "embedded/path/from/the/root/FILE.inc"
#   ;
function(benchd_embed target)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${file})
    file(READ ${file} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded/${relative}.inc
         CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
