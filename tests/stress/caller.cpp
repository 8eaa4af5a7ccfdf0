#include "tests/stress/caller.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <chrono>
#include <stdexcept>

#include "tests/e2e/support/scratch.h"

namespace benchd::stress {
namespace {

struct TimedContext : grpc::ClientContext {
  explicit TimedContext(std::chrono::seconds limit = e2e::patience) {
    set_deadline(std::chrono::system_clock::now() + limit);
  }
};

void require_ok(const grpc::Status& status) {
  if (!status.ok()) {
    throw std::runtime_error("a call failed: " + status.error_message());
  }
}

}  // namespace

v1::SubmitJobsRequest submission(const std::vector<std::string>& devices, const Params& params) {
  v1::SubmitJobsRequest request;
  v1::JobSpec& spec = *request.mutable_spec();
  spec.set_workload("fake");
  spec.mutable_devices()->Add(devices.begin(), devices.end());
  for (const auto& [name, values] : params) {
    (*spec.mutable_params())[name].mutable_values()->Add(values.begin(), values.end());
  }
  return request;
}

v1::WatchJobsRequest watch_of(const std::vector<std::string>& job_ids) {
  v1::WatchJobsRequest request;
  for (const std::string& id : job_ids) {
    request.add_jobs()->set_job_id(id);
  }
  return request;
}

Caller::Caller(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // gRPC would otherwise do a stalled reader's reading, and hide it from the daemon.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  stub_ = v1::BenchService::NewStub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
}

grpc::Status Caller::try_submit(const v1::SubmitJobsRequest& request,
                                v1::SubmitJobsResponse& reply) const {
  TimedContext context;
  return stub_->SubmitJobs(&context, request, &reply);
}

grpc::Status Caller::watch(const v1::WatchJobsRequest& request,
                           const std::function<bool(const v1::JobEvent&)>& on_event) const {
  TimedContext context(std::chrono::minutes(30));
  const auto reader = stub_->WatchJobs(&context, request);
  for (v1::JobEvent event; reader->Read(&event);) {
    if (!on_event(event)) {
      context.TryCancel();
      return grpc::Status::CANCELLED;
    }
  }
  return reader->Finish();
}

std::vector<std::string> Caller::submit(const v1::SubmitJobsRequest& request) const {
  v1::SubmitJobsResponse reply;
  require_ok(try_submit(request, reply));
  std::vector<std::string> ids;
  for (const v1::Job& queued : reply.jobs()) {
    ids.push_back(queued.id());
  }
  return ids;
}

v1::Job Caller::outcome(const std::string& job_id) const {
  require_ok(watch(watch_of({job_id}), [](const v1::JobEvent&) { return true; }));
  return job(job_id);
}

v1::Job Caller::job(const std::string& id) const {
  v1::GetJobRequest request;
  request.set_job_id(id);
  v1::GetJobResponse reply;
  TimedContext context;
  require_ok(stub_->GetJob(&context, request, &reply));
  return reply.job();
}

std::vector<v1::Job> Caller::jobs() const {
  std::vector<v1::Job> all;
  v1::ListJobsRequest request;
  do {
    v1::ListJobsResponse page;
    TimedContext context;
    require_ok(stub_->ListJobs(&context, request, &page));
    all.insert(all.end(), page.jobs().begin(), page.jobs().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return all;
}

std::vector<v1::Result> Caller::results() const {
  std::vector<v1::Result> all;
  v1::QueryResultsRequest request;
  request.set_include_samples(true);
  do {
    v1::QueryResultsResponse page;
    TimedContext context;
    require_ok(stub_->QueryResults(&context, request, &page));
    all.insert(all.end(), page.results().begin(), page.results().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return all;
}

}  // namespace benchd::stress
