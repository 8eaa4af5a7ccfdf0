pkg_check_modules(ABSL_STRINGS REQUIRED IMPORTED_TARGET GLOBAL absl_strings)

# How benchctl and a hub call a daemon. It links gRPC, so no worker may use it.
benchd_layer(benchd_remote benchd_model OpenSSL::Crypto PkgConfig::ABSL_STRINGS ZLIB::ZLIB)
