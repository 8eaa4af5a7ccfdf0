#pragma once

#include "benchd/v1/hold.grpc.pb.h"
#include "server/rpc/calls.h"

namespace benchd::server {

class HoldAdapter final : public v1::HoldService::Service {
 public:
  HoldAdapter(const Calls& calls, server::Service& service) : calls_(calls), service_(service) {}

 private:
  grpc::Status Drain(grpc::ServerContext* context, const v1::DrainRequest* request,
                     v1::DrainResponse* response) override {
    return calls_.serve(context, request, [&](const Caller& caller) {
      *response = service_.drain(caller, *request);
    });
  }

  grpc::Status Resume(grpc::ServerContext* context, const v1::ResumeRequest* request,
                      v1::ResumeResponse* /*response*/) override {
    return calls_.serve(context, request,
                        [&](const Caller& caller) { service_.resume(caller, *request); });
  }

  grpc::Status ListHolds(grpc::ServerContext* context, const v1::ListHoldsRequest* request,
                         v1::ListHoldsResponse* response) override {
    return calls_.serve(context, request,
                        [&](const Caller&) { *response = service_.list_holds(); });
  }

  const Calls& calls_;
  server::Service& service_;
};

}  // namespace benchd::server
