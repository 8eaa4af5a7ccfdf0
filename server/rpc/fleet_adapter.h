#pragma once

#include "benchd/v1/fleet.grpc.pb.h"
#include "server/rpc/calls.h"

namespace benchd::server {

// Passes each RPC to the service.
class FleetAdapter final : public v1::FleetService::Service {
 public:
  FleetAdapter(const Calls& calls, server::Service& service) : calls_(calls), service_(service) {}

 private:
  using Context = grpc::ServerContext;
  using Status = grpc::Status;

  Status ListNodes(Context* context, const v1::ListNodesRequest* request,
                   v1::ListNodesResponse* response) override;
  Status AddNode(Context* context, const v1::AddNodeRequest* request,
                 v1::AddNodeResponse* response) override;
  Status LabelNode(Context* context, const v1::LabelNodeRequest* request,
                   v1::LabelNodeResponse* response) override;
  Status RemoveNode(Context* context, const v1::RemoveNodeRequest* request,
                    v1::RemoveNodeResponse* response) override;
  Status FindMissingInputs(Context* context, const v1::FindMissingInputsRequest* request,
                           v1::FindMissingInputsResponse* response) override;
  Status ReadLog(Context* context, const v1::ReadLogRequest* request,
                 grpc::ServerWriter<v1::ReadLogResponse>* writer) override;

  const Calls& calls_;
  server::Service& service_;
};

}  // namespace benchd::server
