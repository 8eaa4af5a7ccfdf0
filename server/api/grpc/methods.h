#pragma once

#include <grpcpp/impl/service_type.h>

#include <map>
#include <memory>
#include <string>

#include "server/api/grpc/calls.h"

namespace benchd::server {

namespace http {
class Site;
}

// By name.
using GrpcServices = std::map<std::string, std::unique_ptr<grpc::Service>>;

// Every RPC of the API, each leading through `calls` to the member of its name.
GrpcServices make_grpc_services(const Calls& calls, Service& service, http::Site& site);

}  // namespace benchd::server
