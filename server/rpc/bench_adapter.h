#pragma once

#include "benchd/v1/service.grpc.pb.h"
#include "server/rpc/calls.h"

namespace benchd::server {

// Passes each RPC to the service.
class BenchAdapter final : public v1::BenchService::Service {
 public:
  BenchAdapter(const Calls& calls, server::Service& service) : calls_(calls), service_(service) {}

 private:
  using Context = grpc::ServerContext;
  using Status = grpc::Status;

  Status GetNode(Context* context, const v1::GetNodeRequest* request,
                 v1::GetNodeResponse* response) override;
  Status ListDevices(Context* context, const v1::ListDevicesRequest* request,
                     v1::ListDevicesResponse* response) override;
  Status ListWorkloads(Context* context, const v1::ListWorkloadsRequest* request,
                       v1::ListWorkloadsResponse* response) override;
  Status UploadInput(Context* context, grpc::ServerReader<v1::UploadInputRequest>* reader,
                     v1::UploadInputResponse* response) override;
  Status SubmitJobs(Context* context, const v1::SubmitJobsRequest* request,
                    v1::SubmitJobsResponse* response) override;
  Status WatchJobs(Context* context, const v1::WatchJobsRequest* request,
                   grpc::ServerWriter<v1::JobEvent>* writer) override;
  Status CancelJob(Context* context, const v1::CancelJobRequest* request,
                   v1::CancelJobResponse* response) override;
  Status GetJob(Context* context, const v1::GetJobRequest* request,
                v1::GetJobResponse* response) override;
  Status ListJobs(Context* context, const v1::ListJobsRequest* request,
                  v1::ListJobsResponse* response) override;
  Status GetResult(Context* context, const v1::GetResultRequest* request,
                   v1::GetResultResponse* response) override;
  Status QueryResults(Context* context, const v1::QueryResultsRequest* request,
                      v1::QueryResultsResponse* response) override;
  Status ReadArtifact(Context* context, const v1::ReadArtifactRequest* request,
                      grpc::ServerWriter<v1::ReadArtifactResponse>* writer) override;
  Status GetRoofline(Context* context, const v1::GetRooflineRequest* request,
                     v1::GetRooflineResponse* response) override;

  const Calls& calls_;
  server::Service& service_;
};

}  // namespace benchd::server
