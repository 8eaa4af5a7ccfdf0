#include "server/rpc/bench_adapter.h"

#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include "common/error.h"
#include "server/text.h"

namespace benchd::server {
namespace {

// A status travels percent-encoded in a trailer, and clients drop trailers over 8 KiB.
constexpr std::size_t max_status_bytes = 2000;

grpc::StatusCode status_code(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid_input:
      return grpc::INVALID_ARGUMENT;
    case ErrorKind::not_found:
      return grpc::NOT_FOUND;
    case ErrorKind::unsupported:
      return grpc::FAILED_PRECONDITION;
    case ErrorKind::over_limit:
      return grpc::RESOURCE_EXHAUSTED;
    case ErrorKind::denied:
      return grpc::PERMISSION_DENIED;
    case ErrorKind::unavailable:
      return grpc::UNAVAILABLE;
    case ErrorKind::internal:
      break;
  }
  return grpc::INTERNAL;
}

grpc::Status to_status(ErrorKind kind, const char* message) {
  if (kind == ErrorKind::internal) {
    spdlog::error("{}", message);
  }
  return {status_code(kind), excerpt(message, max_status_bytes)};
}

// gRPC names the peer of a connection that it was handed "fd:N".
Caller identify(const grpc::ServerContext& context) {
  constexpr std::string_view adopted = "fd:";
  const std::string peer = context.peer();
  if (!peer.starts_with(adopted)) {
    return anonymous_caller();
  }
  ucred credentials{};
  socklen_t size = sizeof credentials;
  const int descriptor = std::stoi(peer.substr(adopted.size()));
  // N can pass to another connection only after this one's calls are cancelled: ask in this order.
  if (::getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0 ||
      context.IsCancelled()) {
    fail(ErrorKind::unavailable, "the connection has closed");
  }
  return local_user(credentials.uid);
}

template <typename Message>
Stream<Message> stream_to(const grpc::ServerContext& context, grpc::ServerWriter<Message>& writer) {
  return {.send = [&writer](const Message& message) { return writer.Write(message); },
          .is_open = [&context] { return !context.IsCancelled(); }};
}

}  // namespace

grpc::Status BenchAdapter::serve(const Context& context,
                                 const std::function<void(const Caller&)>& call) const {
  try {
    const auto open = service_.hold_open();
    call(identify(context));
    return Status::OK;
  } catch (const Error& error) {
    return to_status(error.kind(), error.what());
  } catch (const std::exception& error) {
    return to_status(ErrorKind::internal, error.what());
  }
}

grpc::Status BenchAdapter::GetNode(Context* context, const v1::GetNodeRequest* /*request*/,
                                   v1::GetNodeResponse* response) {
  return serve(*context, [&](const Caller& caller) { *response = service_.get_node(caller); });
}

grpc::Status BenchAdapter::ListDevices(Context* context, const v1::ListDevicesRequest* /*request*/,
                                       v1::ListDevicesResponse* response) {
  return serve(*context, [&](const Caller&) { *response = service_.list_devices(); });
}

grpc::Status BenchAdapter::ListWorkloads(Context* context,
                                         const v1::ListWorkloadsRequest* /*request*/,
                                         v1::ListWorkloadsResponse* response) {
  return serve(*context, [&](const Caller&) { *response = service_.list_workloads(); });
}

grpc::Status BenchAdapter::UploadInput(Context* context,
                                       grpc::ServerReader<v1::UploadInputRequest>* reader,
                                       v1::UploadInputResponse* response) {
  const auto next = [&](v1::UploadInputRequest& chunk) {
    const bool more = reader->Read(&chunk);
    if (!more && context->IsCancelled()) {
      fail(ErrorKind::unavailable, "the upload was broken off");
    }
    return more;
  };
  return serve(*context, [&](const Caller&) { *response = service_.upload_input(next); });
}

grpc::Status BenchAdapter::SubmitJobs(Context* context, const v1::SubmitJobsRequest* request,
                                      v1::SubmitJobsResponse* response) {
  return serve(*context,
               [&](const Caller& caller) { *response = service_.submit_jobs(caller, *request); });
}

grpc::Status BenchAdapter::WatchJobs(Context* context, const v1::WatchJobsRequest* request,
                                     grpc::ServerWriter<v1::JobEvent>* writer) {
  return serve(*context,
               [&](const Caller&) { service_.watch_jobs(*request, stream_to(*context, *writer)); });
}

grpc::Status BenchAdapter::CancelJob(Context* context, const v1::CancelJobRequest* request,
                                     v1::CancelJobResponse* response) {
  return serve(*context,
               [&](const Caller& caller) { *response = service_.cancel_job(caller, *request); });
}

grpc::Status BenchAdapter::GetJob(Context* context, const v1::GetJobRequest* request,
                                  v1::GetJobResponse* response) {
  return serve(*context, [&](const Caller&) { *response = service_.get_job(*request); });
}

grpc::Status BenchAdapter::ListJobs(Context* context, const v1::ListJobsRequest* request,
                                    v1::ListJobsResponse* response) {
  return serve(*context, [&](const Caller&) { *response = service_.list_jobs(*request); });
}

grpc::Status BenchAdapter::GetResult(Context* context, const v1::GetResultRequest* request,
                                     v1::GetResultResponse* response) {
  return serve(*context, [&](const Caller&) { *response = service_.get_result(*request); });
}

grpc::Status BenchAdapter::QueryResults(Context* context, const v1::QueryResultsRequest* request,
                                        v1::QueryResultsResponse* response) {
  return serve(*context, [&](const Caller&) { *response = service_.query_results(*request); });
}

grpc::Status BenchAdapter::ReadArtifact(Context* context, const v1::ReadArtifactRequest* request,
                                        grpc::ServerWriter<v1::ReadArtifactResponse>* writer) {
  return serve(*context, [&](const Caller&) {
    service_.read_artifact(*request, stream_to(*context, *writer));
  });
}

grpc::Status BenchAdapter::GetRoofline(Context* context, const v1::GetRooflineRequest* request,
                                       v1::GetRooflineResponse* response) {
  return serve(*context, [&](const Caller&) { *response = service_.get_roofline(*request); });
}

}  // namespace benchd::server
