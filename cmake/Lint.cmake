# Most of clang-tidy's time goes on reading headers, so it is given a few large units: each target
# joins the first of these whose pattern matches "FOLDER/TARGET", or else is a unit of its own.
set(units
  "client=^client/"
  "storage=^storage/"
  "common=^common/"
  "transports=^server/(app|api/grpc|api/http|web)/benchd_"
  "server=^server/.*/benchd_"
  "cpu=^kernels/(backends|workloads)/.*_cpu$"
  "cuda=^kernels/(backends|workloads)/.*_cuda$"
  "opencl=^kernels/(backends|workloads)/.*_opencl$"
  "workloads=^kernels/workloads/"
  "harness=^kernels/harness/"
  "kernel_tests=^tests/kernels/.*_test$"
  "unit_tests=^tests/(client|common|storage)/")

function(benchd_lint_target folder target)
  set(unit ${target})
  foreach(entry IN LISTS units)
    string(REGEX MATCH "([^=]*)=(.*)" _ "${entry}")
    set(name ${CMAKE_MATCH_1})
    if("${folder}/${target}" MATCHES "${CMAKE_MATCH_2}")
      set(unit ${name})
      break()
    endif()
  endforeach()
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} NORMALIZE)
    # clang cannot read the CUDA toolkit's device headers, so nvcc's own warnings cover .cu files.
    if(NOT source MATCHES "\\.cpp$")
      continue()
    endif()
    get_source_file_property(apart ${source} TARGET_DIRECTORY ${target} SKIP_UNITY_BUILD_INCLUSION)
    if(NOT TARGET lint_${unit})
      add_library(lint_${unit} OBJECT)
      set_target_properties(lint_${unit} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    endif()
    target_sources(lint_${unit} PRIVATE ${source})
    if(apart)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
  if(TARGET lint_${unit})
    foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
      set_property(TARGET lint_${unit} APPEND PROPERTY ${property}
                   $<TARGET_PROPERTY:${target},${property}>)
    endforeach()
    target_include_directories(lint_${unit} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated
      $<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^${PROJECT_SOURCE_DIR}$>)
  endif()
endfunction()

function(benchd_lint_folder path)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${path})
  get_directory_property(targets DIRECTORY ${path} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(is_ours ${target} EXPORT_COMPILE_COMMANDS)
    get_target_property(type ${target} TYPE)
    if(is_ours AND NOT type MATCHES "UTILITY|INTERFACE")
      set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
      benchd_lint_target("${folder}" ${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${path} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    benchd_lint_folder(${child})
  endforeach()
endfunction()

benchd_lint_folder(${PROJECT_SOURCE_DIR})
