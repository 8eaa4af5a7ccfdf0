find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

benchd_layer(benchd_grpc benchd_grpc_health benchd_http ${GRPC_REFLECTION})
