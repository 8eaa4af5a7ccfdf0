#include "server/rpc/bench_adapter.h"

#include "common/error.h"

namespace benchd::server {

grpc::Status BenchAdapter::GetNode(Context* context, const v1::GetNodeRequest* request,
                                   v1::GetNodeResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller& caller) { *response = service_.get_node(caller); });
}

grpc::Status BenchAdapter::ListDevices(Context* context, const v1::ListDevicesRequest* request,
                                       v1::ListDevicesResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.list_devices(*request); });
}

grpc::Status BenchAdapter::ListWorkloads(Context* context, const v1::ListWorkloadsRequest* request,
                                         v1::ListWorkloadsResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.list_workloads(*request); });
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
  return calls_.serve(context, reader,
                      [&](const Caller&) { *response = service_.upload_input(next); });
}

grpc::Status BenchAdapter::SubmitJobs(Context* context, const v1::SubmitJobsRequest* request,
                                      v1::SubmitJobsResponse* response) {
  return calls_.serve(context, request, [&](const Caller& caller) {
    *response = service_.submit_jobs(caller, *request);
  });
}

grpc::Status BenchAdapter::WatchJobs(Context* context, const v1::WatchJobsRequest* request,
                                     grpc::ServerWriter<v1::JobEvent>* writer) {
  return calls_.serve(context, request, [&](const Caller&) {
    service_.watch_jobs(*request, stream_to(*context, *writer));
  });
}

grpc::Status BenchAdapter::CancelJob(Context* context, const v1::CancelJobRequest* request,
                                     v1::CancelJobResponse* response) {
  return calls_.serve(context, request, [&](const Caller& caller) {
    *response = service_.cancel_job(caller, *request);
  });
}

grpc::Status BenchAdapter::GetJob(Context* context, const v1::GetJobRequest* request,
                                  v1::GetJobResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.get_job(*request); });
}

grpc::Status BenchAdapter::ListJobs(Context* context, const v1::ListJobsRequest* request,
                                    v1::ListJobsResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.list_jobs(*request); });
}

grpc::Status BenchAdapter::GetResult(Context* context, const v1::GetResultRequest* request,
                                     v1::GetResultResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.get_result(*request); });
}

grpc::Status BenchAdapter::QueryResults(Context* context, const v1::QueryResultsRequest* request,
                                        v1::QueryResultsResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.query_results(*request); });
}

grpc::Status BenchAdapter::ReadArtifact(Context* context, const v1::ReadArtifactRequest* request,
                                        grpc::ServerWriter<v1::ReadArtifactResponse>* writer) {
  return calls_.serve(context, request, [&](const Caller&) {
    service_.read_artifact(*request, stream_to(*context, *writer));
  });
}

grpc::Status BenchAdapter::GetRoofline(Context* context, const v1::GetRooflineRequest* request,
                                       v1::GetRooflineResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.get_roofline(*request); });
}

}  // namespace benchd::server
