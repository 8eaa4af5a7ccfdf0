#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/sync_stream.h>

#include <functional>

#include "server/rpc/connections.h"
#include "server/service/service.h"

namespace benchd::server {

// Every RPC goes through this: it finds out who calls, checks their role against the method's, and
// turns errors into statuses.
class Calls {
 public:
  using Call = std::function<void(const Caller&)>;

  Calls(const Service& service, Connections& connections)
      : service_(service), connections_(connections) {}

  template <typename Request>
  grpc::Status serve(grpc::ServerContext* context, const Request* /*request*/,
                     const Call& call) const {
    return serve_method(*context, *Request::descriptor(), call);
  }

  template <typename Request>
  grpc::Status serve(grpc::ServerContext* context, grpc::ServerReader<Request>* /*reader*/,
                     const Call& call) const {
    return serve_method(*context, *Request::descriptor(), call);
  }

 private:
  grpc::Status serve_method(grpc::ServerContext& context,
                            const google::protobuf::Descriptor& request, const Call& call) const;

  const Service& service_;
  Connections& connections_;
};

template <typename Message>
Stream<Message> stream_to(const grpc::ServerContext& context, grpc::ServerWriter<Message>& writer) {
  return {.send = [&writer](const Message& message) { return writer.Write(message); },
          .is_open = [&context] { return !context.IsCancelled(); }};
}

}  // namespace benchd::server
