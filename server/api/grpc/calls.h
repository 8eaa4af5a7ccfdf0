#pragma once

#include <grpcpp/server_context.h>

#include <functional>

#include "server/api/grpc/connections.h"
#include "server/api/service/service.h"

namespace benchd::server {

// Every RPC goes through this: it finds out who calls, checks their role against the method's, and
// turns errors into statuses.
class Calls {
 public:
  using Call = std::function<void(const Caller&)>;

  Calls(const Service& service, Connections& connections)
      : service_(service), connections_(connections) {}

  grpc::Status serve(grpc::ServerContext& context, const google::protobuf::Descriptor& request,
                     const Call& call) const;

 private:
  const Service& service_;
  Connections& connections_;
};

}  // namespace benchd::server
