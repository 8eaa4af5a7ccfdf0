#pragma once

#include "benchd/v1/import.grpc.pb.h"
#include "server/rpc/calls.h"

namespace benchd::server {

class ImportAdapter final : public v1::ImportService::Service {
 public:
  ImportAdapter(const Calls& calls, server::Service& service) : calls_(calls), service_(service) {}

 private:
  grpc::Status ImportResults(grpc::ServerContext* context,
                             grpc::ServerReader<v1::ImportResultsRequest>* reader,
                             v1::ImportResultsResponse* response) override {
    return calls_.serve(context, reader, [&](const Caller& caller) {
      *response = service_.import_results(
          caller, [&](v1::ImportResultsRequest& part) { return reader->Read(&part); });
    });
  }

  const Calls& calls_;
  server::Service& service_;
};

}  // namespace benchd::server
