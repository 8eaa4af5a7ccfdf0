#pragma once

#include "benchd/v1/compare.grpc.pb.h"
#include "server/rpc/calls.h"

namespace benchd::server {

class CompareAdapter final : public v1::CompareService::Service {
 public:
  CompareAdapter(const Calls& calls, const server::Service& service)
      : calls_(calls), service_(service) {}

 private:
  grpc::Status Compare(grpc::ServerContext* context, const v1::CompareRequest* request,
                       v1::CompareResponse* response) override {
    return calls_.serve(context, request,
                        [&](const Caller&) { *response = service_.compare(*request); });
  }

  grpc::Status QuerySeries(grpc::ServerContext* context, const v1::QuerySeriesRequest* request,
                           v1::QuerySeriesResponse* response) override {
    return calls_.serve(context, request,
                        [&](const Caller&) { *response = service_.query_series(*request); });
  }

  const Calls& calls_;
  const server::Service& service_;
};

}  // namespace benchd::server
