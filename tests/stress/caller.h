#pragma once

#include <grpcpp/client_context.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "benchd/v1/service.grpc.pb.h"

namespace benchd::stress {

using Params = std::map<std::string, std::vector<std::string>>;

// Of the fake workload.
v1::SubmitJobsRequest submission(const std::vector<std::string>& devices, const Params& params);

v1::WatchJobsRequest watch_of(const std::vector<std::string>& job_ids);

// A client on a connection of its own that never retries, so that no failure is hidden.
class Caller {
 public:
  explicit Caller(const std::string& address);

  [[nodiscard]] v1::BenchService::Stub& stub() const { return *stub_; }

  grpc::Status try_submit(const v1::SubmitJobsRequest& request,
                          v1::SubmitJobsResponse& reply) const;
  // Goes away as soon as `on_event` gives false.
  grpc::Status watch(const v1::WatchJobsRequest& request,
                     const std::function<bool(const v1::JobEvent&)>& on_event) const;

  // These throw if the call fails.
  std::vector<std::string> submit(const v1::SubmitJobsRequest& request) const;
  // Waits for its end.
  v1::Job outcome(const std::string& job_id) const;
  v1::Job job(const std::string& id) const;
  std::vector<v1::Job> jobs() const;
  std::vector<v1::Result> results() const;

 private:
  std::unique_ptr<v1::BenchService::Stub> stub_;
};

}  // namespace benchd::stress
