set(proto ${CMAKE_CURRENT_SOURCE_DIR}/health/v1/health.proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
set(outputs pb.cc pb.h grpc.pb.cc grpc.pb.h)
list(TRANSFORM outputs PREPEND ${generated}/grpc/health/v1/health.)

add_custom_command(OUTPUT ${outputs}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto --cpp_out=${generated}
          --grpc_out=${generated} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${proto}
  DEPENDS ${proto})
add_custom_target(benchd_generate_health DEPENDS ${outputs})
add_dependencies(benchd_generate benchd_generate_health)

add_library(benchd_grpc_health STATIC ${outputs})
add_dependencies(benchd_grpc_health benchd_generate)
target_link_libraries(benchd_grpc_health PUBLIC benchd_service)
target_compile_options(benchd_grpc_health PRIVATE -O0)
set_target_properties(benchd_grpc_health PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
