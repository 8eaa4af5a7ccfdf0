#include "server/rpc/fleet_adapter.h"

namespace benchd::server {

grpc::Status FleetAdapter::ListNodes(Context* context, const v1::ListNodesRequest* request,
                                     v1::ListNodesResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.list_nodes(*request); });
}

grpc::Status FleetAdapter::AddNode(Context* context, const v1::AddNodeRequest* request,
                                   v1::AddNodeResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.add_node(*request); });
}

grpc::Status FleetAdapter::LabelNode(Context* context, const v1::LabelNodeRequest* request,
                                     v1::LabelNodeResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.label_node(*request); });
}

grpc::Status FleetAdapter::RemoveNode(Context* context, const v1::RemoveNodeRequest* request,
                                      v1::RemoveNodeResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.remove_node(*request); });
}

grpc::Status FleetAdapter::FindMissingInputs(Context* context,
                                             const v1::FindMissingInputsRequest* request,
                                             v1::FindMissingInputsResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.find_missing_inputs(*request); });
}

grpc::Status FleetAdapter::ReadLog(Context* context, const v1::ReadLogRequest* request,
                                   grpc::ServerWriter<v1::ReadLogResponse>* writer) {
  return calls_.serve(context, request, [&](const Caller&) {
    service_.read_log(*request, stream_to(*context, *writer));
  });
}

}  // namespace benchd::server
