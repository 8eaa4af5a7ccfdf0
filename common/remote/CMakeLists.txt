pkg_check_modules(ABSL REQUIRED IMPORTED_TARGET GLOBAL absl_strings absl_synchronization)

# How benchctl and a hub call a daemon. It links gRPC, so no worker may use it.
benchd_layer(benchd_remote benchd_model OpenSSL::Crypto PkgConfig::ABSL ZLIB::ZLIB)
if(GRPC_VERSION VERSION_GREATER_EQUAL 1.65)
  pkg_check_modules(ABSL_LOG REQUIRED IMPORTED_TARGET GLOBAL absl_log_initialize absl_log_sink_registry)
  target_link_libraries(benchd_remote PRIVATE PkgConfig::ABSL_LOG)
endif()
