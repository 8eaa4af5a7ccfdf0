#include "server/api/grpc/methods.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>

#include <deque>
#include <functional>
#include <type_traits>

#include "common/error.h"
#include "common/remote/methods.h"
#include "server/api/http/site.h"

namespace benchd::server {
namespace {

using grpc::internal::RpcMethod;
using Context = grpc::ServerContext;

// What protoc would generate for a service, without a class to derive from for each.
class MethodSet final : public grpc::Service {
 public:
  void add(const google::protobuf::MethodDescriptor& method, RpcMethod::RpcType type,
           grpc::internal::MethodHandler* handler) {
    const std::string& path = paths_.emplace_back(method_path(method));
    AddMethod(new grpc::internal::RpcServiceMethod(path.c_str(), type, handler));
  }

 private:
  std::deque<std::string> paths_;
};

// A member takes the caller and the request, or as many of the two as it needs.
template <typename Member, typename Request, typename... Rest>
auto call_member(Member member, Service& service, const Caller& caller, const Request& request,
                 const Rest&... rest) {
  if constexpr (std::is_invocable_v<Member, Service&, Caller, Request, Rest...>) {
    return std::invoke(member, service, caller, request, rest...);
  } else if constexpr (std::is_invocable_v<Member, Service&, Request, Rest...>) {
    return std::invoke(member, service, request, rest...);
  } else if constexpr (std::is_invocable_v<Member, Service&, Caller>) {
    return std::invoke(member, service, caller);
  } else {
    return std::invoke(member, service);
  }
}

class MethodTable {
 public:
  MethodTable(const Calls& calls, Service& service) : calls_(calls), service_(service) {}

  template <typename Request, typename Member>
  void unary(Member member) {
    using Response = decltype(call_member(member, service_, Caller(), Request()));
    using Lite = google::protobuf::MessageLite;
    add<Request>(RpcMethod::NORMAL_RPC,
                 new grpc::internal::RpcMethodHandler<Service, Request, Response, Lite, Lite>(
                     [&calls = calls_, member](Service* service, Context* context,
                                               const Request* request, Response* response) {
                       return calls.serve(
                           *context, *Request::descriptor(), [&](const Caller& caller) {
                             *response = call_member(member, *service, caller, *request);
                           });
                     },
                     &service_));
  }

  template <typename Request, typename Response, typename Member>
  void download(Member member) {
    add<Request>(
        RpcMethod::SERVER_STREAMING,
        new grpc::internal::ServerStreamingHandler<Service, Request, Response>(
            [&calls = calls_, member](Service* service, Context* context, const Request* request,
                                      grpc::ServerWriter<Response>* writer) {
              const Stream<Response> stream{
                  .send = [&](const Response& message) { return writer->Write(message); },
                  .is_open = [&] { return !context->IsCancelled(); }};
              return calls.serve(*context, *Request::descriptor(), [&](const Caller& caller) {
                call_member(member, *service, caller, *request, stream);
              });
            },
            &service_));
  }

  template <typename Request, typename Response, typename Member>
  void upload(Member member) {
    add<Request>(
        RpcMethod::CLIENT_STREAMING,
        new grpc::internal::ClientStreamingHandler<Service, Request, Response>(
            [&calls = calls_, member](Service* service, Context* context,
                                      grpc::ServerReader<Request>* reader, Response* response) {
              const std::function<bool(Request&)> next = [&](Request& part) {
                const bool more = reader->Read(&part);
                if (!more && context->IsCancelled()) {
                  fail(ErrorKind::unavailable, "the upload was broken off");
                }
                return more;
              };
              return calls.serve(*context, *Request::descriptor(), [&](const Caller& caller) {
                *response = call_member(member, *service, caller, next);
              });
            },
            &service_));
  }

  GrpcServices take() { return std::move(services_); }

 private:
  template <typename Request>
  void add(RpcMethod::RpcType type, grpc::internal::MethodHandler* handler) {
    const google::protobuf::MethodDescriptor& method = method_taking(*Request::descriptor());
    std::unique_ptr<grpc::Service>& set = services_[std::string(method.service()->full_name())];
    if (!set) {
      set = std::make_unique<MethodSet>();
    }
    dynamic_cast<MethodSet&>(*set).add(method, type, handler);
  }

  const Calls& calls_;
  Service& service_;
  GrpcServices services_;
};

}  // namespace

GrpcServices make_grpc_services(const Calls& calls, Service& service, http::Site& site) {
  MethodTable table(calls, service);
  table.unary<v1::CreateTokenRequest>(&Service::create_token);
  table.unary<v1::ListTokensRequest>(&Service::list_tokens);
  table.unary<v1::RevokeTokenRequest>(&Service::revoke_token);
  table.unary<v1::ResumeTokenRequest>(&Service::resume_token);
  table.unary<v1::ProveServerRequest>(&Service::prove_server);
  table.unary<v1::CreateInviteRequest>(&Service::create_invite);
  table.unary<v1::RedeemInviteRequest>(&Service::redeem_invite);
  table.unary<v1::GetNodeRequest>(&Service::get_node);
  table.unary<v1::ListDevicesRequest>(&Service::list_devices);
  table.unary<v1::ListWorkloadsRequest>(&Service::list_workloads);
  table.unary<v1::ListNodesRequest>(&Service::list_nodes);
  table.unary<v1::AddNodeRequest>(&Service::add_node);
  table.unary<v1::LabelNodeRequest>(&Service::label_node);
  table.unary<v1::RemoveNodeRequest>(&Service::remove_node);
  table.unary<v1::FindMissingInputsRequest>(&Service::find_missing_inputs);
  table.unary<v1::DiagnoseRequest>(&Service::diagnose);
  table.unary<v1::DrainRequest>(&Service::drain);
  table.unary<v1::ListHoldsRequest>(&Service::list_holds);
  table.unary<v1::SubmitJobsRequest>(&Service::submit_jobs);
  table.unary<v1::CancelJobRequest>(&Service::cancel_job);
  table.unary<v1::GetJobRequest>(&Service::get_job);
  table.unary<v1::ListJobsRequest>(&Service::list_jobs);
  table.unary<v1::CheckHealthRequest>(&Service::check_health);
  table.unary<v1::GetAcceptanceRequest>(&Service::get_acceptance);
  table.unary<v1::AcceptBaselineRequest>(&Service::accept_baseline);
  table.unary<v1::UndoAcceptanceRequest>(&Service::undo_acceptance);
  table.unary<v1::GetResultRequest>(&Service::get_result);
  table.unary<v1::QueryResultsRequest>(&Service::query_results);
  table.unary<v1::CompareRequest>(&Service::compare);
  table.unary<v1::QuerySeriesRequest>(&Service::query_series);
  table.unary<v1::QueryHistoryRequest>(&Service::query_history);
  table.unary<v1::ListSeriesRequest>(&Service::list_series);
  table.unary<v1::GetContentsRequest>(&Service::get_contents);
  table.unary<v1::GetRevisionRequest>(&Service::get_revision);
  table.unary<v1::GetGlossaryRequest>([](Service&) { return Service::get_glossary(); });
  table.unary<v1::DeleteResultsRequest>(&Service::delete_results);
  table.unary<v1::ListDeletionsRequest>(&Service::list_deletions);
  table.unary<v1::TagResultsRequest>(&Service::tag_results);
  table.unary<v1::GetRooflineRequest>(&Service::get_roofline);
  table.unary<v1::PredictRequest>(&Service::predict_times);
  table.unary<v1::CheckPredictionsRequest>(&Service::check_predictions);
  table.unary<v1::ExportReferenceRequest>(&Service::export_reference);
  table.unary<v1::ResumeRequest>(&Service::resume);
  table.unary<v1::CreateDashboardLinkRequest>(
      [&site](Service&, const Caller& caller, const v1::CreateDashboardLinkRequest& request) {
        return site.link(caller, request);
      });
  table.download<v1::WatchJobsRequest, v1::JobEvent>(&Service::watch_jobs);
  table.download<v1::ReadArtifactRequest, v1::ReadArtifactResponse>(&Service::read_artifact);
  table.download<v1::ReadLogRequest, v1::ReadLogResponse>(&Service::read_log);
  table.download<v1::CreateBackupRequest, v1::CreateBackupResponse>(&Service::create_backup);
  table.upload<v1::UploadInputRequest, v1::UploadInputResponse>(&Service::upload_input);
  table.upload<v1::ImportResultsRequest, v1::ImportResultsResponse>(&Service::import_results);
  return table.take();
}

}  // namespace benchd::server
