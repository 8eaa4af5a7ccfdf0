#pragma once

#include "benchd/v1/dashboard.grpc.pb.h"
#include "server/http/site.h"
#include "server/rpc/calls.h"

namespace benchd::server {

class DashboardAdapter final : public v1::DashboardService::Service {
 public:
  DashboardAdapter(const Calls& calls, http::Site& site) : calls_(calls), site_(site) {}

 private:
  grpc::Status CreateDashboardLink(grpc::ServerContext* context,
                                   const v1::CreateDashboardLinkRequest* request,
                                   v1::CreateDashboardLinkResponse* response) override {
    return calls_.serve(context, request,
                        [&](const Caller& caller) { *response = site_.link(caller, *request); });
  }

  const Calls& calls_;
  http::Site& site_;
};

}  // namespace benchd::server
