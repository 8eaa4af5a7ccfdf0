find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(ABSL_STRINGS REQUIRED IMPORTED_TARGET absl_strings)

# How benchctl and a hub call a daemon. It links gRPC, so no worker may use it.
benchd_library(benchd_remote
  SOURCES address.cpp certificate.cpp invite.cpp peer.cpp proof.cpp
  LIBRARIES benchd_common benchd_service OpenSSL::Crypto PkgConfig::ABSL_STRINGS ZLIB::ZLIB)
benchd_unity(benchd_remote)
target_compile_options(benchd_remote PRIVATE $<$<CONFIG:Release>:-O1>)
