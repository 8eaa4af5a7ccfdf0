set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

set(message_files device job result roofline words worker workload)
set(service_files
  acceptance
  access
  admin
  check
  compare
  dashboard
  fleet
  history
  hold
  import
  predict
  record
  role
  service)

foreach(name IN LISTS message_files service_files)
  set(proto ${CMAKE_CURRENT_SOURCE_DIR}/benchd/v1/${name}.proto)
  set(stem ${generated}/benchd/v1/${name})
  set(outputs ${stem}.pb.cc ${stem}.pb.h)
  set(grpc_arguments)
  if(name IN_LIST service_files)
    list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    set(grpc_arguments --grpc_out=${generated} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN})
    list(APPEND service_sources ${outputs})
    set_source_files_properties(${stem}.grpc.pb.cc PROPERTIES UNITY_GROUP stubs)
  else()
    list(APPEND message_sources ${outputs})
  endif()
  add_custom_command(OUTPUT ${outputs}
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${generated}
            ${grpc_arguments} ${proto}
    DEPENDS ${proto})
  configure_file(${proto} ${PROJECT_BINARY_DIR}/share/benchd/proto/benchd/v1/${name}.proto COPYONLY)
  install(FILES ${proto} DESTINATION share/benchd/proto/benchd/v1)
endforeach()
add_custom_target(benchd_generate DEPENDS ${message_sources} ${service_sources})

# Workers link the messages alone, so that they never load gRPC.
add_library(benchd_messages STATIC ${message_sources})
target_include_directories(benchd_messages SYSTEM PUBLIC ${generated})
target_link_libraries(benchd_messages PUBLIC protobuf::libprotobuf)

add_library(benchd_service STATIC ${service_sources})
target_link_libraries(benchd_service PUBLIC benchd_messages PkgConfig::GRPC)

foreach(target benchd_messages benchd_service)
  add_dependencies(${target} benchd_generate)
  target_compile_options(${target} PRIVATE -O1)
  # The messages' files define the same static names, so only the stubs can be compiled as one.
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_MODE GROUP EXPORT_COMPILE_COMMANDS OFF)
endforeach()

# The API's headers are most of what the daemon and benchctl compile.
list(TRANSFORM service_files REPLACE "(.+)" "<benchd/v1/\\1.pb.h>" OUTPUT_VARIABLE headers)
benchd_precompile(benchd_headers
  HEADERS ${headers} <benchd/v1/worker.pb.h>
  LIBRARIES benchd_service fmt::fmt Boost::headers)
target_compile_options(benchd_headers PRIVATE $<$<CONFIG:Release>:-O1>)

add_subdirectory(grpc)
