#pragma once

#include "benchd/v1/check.grpc.pb.h"
#include "server/rpc/calls.h"

namespace benchd::server {

class CheckAdapter final : public v1::CheckService::Service {
 public:
  CheckAdapter(const Calls& calls, server::Service& service) : calls_(calls), service_(service) {}

 private:
  grpc::Status CheckHealth(grpc::ServerContext* context, const v1::CheckHealthRequest* request,
                           v1::CheckHealthResponse* response) override {
    return calls_.serve(context, request,
                        [&](const Caller&) { *response = service_.check_health(*request); });
  }

  grpc::Status AcceptBaseline(grpc::ServerContext* context,
                              const v1::AcceptBaselineRequest* request,
                              v1::AcceptBaselineResponse* response) override {
    return calls_.serve(context, request, [&](const Caller& caller) {
      *response = service_.accept_baseline(caller, *request);
    });
  }

  grpc::Status UndoAcceptance(grpc::ServerContext* context,
                              const v1::UndoAcceptanceRequest* request,
                              v1::UndoAcceptanceResponse* response) override {
    return calls_.serve(context, request, [&](const Caller& caller) {
      *response = service_.undo_acceptance(caller, *request);
    });
  }

  const Calls& calls_;
  server::Service& service_;
};

}  // namespace benchd::server
