#pragma once

#include "benchd/v1/admin.grpc.pb.h"
#include "server/rpc/calls.h"

namespace benchd::server {

class AdminAdapter final : public v1::AdminService::Service {
 public:
  AdminAdapter(const Calls& calls, server::Service& service) : calls_(calls), service_(service) {}

 private:
  grpc::Status CreateBackup(grpc::ServerContext* context, const v1::CreateBackupRequest* request,
                            grpc::ServerWriter<v1::CreateBackupResponse>* writer) override {
    return calls_.serve(context, request, [&](const Caller& caller) {
      service_.create_backup(caller, *request, stream_to(*context, *writer));
    });
  }

  grpc::Status Diagnose(grpc::ServerContext* context, const v1::DiagnoseRequest* request,
                        v1::DiagnoseResponse* response) override {
    return calls_.serve(context, request, [&](const Caller&) { *response = service_.diagnose(); });
  }

  const Calls& calls_;
  server::Service& service_;
};

}  // namespace benchd::server
