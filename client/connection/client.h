#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "benchd/v1/service.pb.h"
#include "client/connection/server.h"

namespace benchd::v1 {
class ImportResultsRequest;
class ImportResultsResponse;
}  // namespace benchd::v1

namespace benchd::client {

// The daemon's API as plain calls that throw Error. It connects on first use. A server that cannot
// be reached at first is an error at once; one that is lost later is retried for `patience`; one
// that stays connected but gives no sign of life is given up.
class Client {
 public:
  Client(Server server, Notify notify,
         std::chrono::milliseconds patience = std::chrono::seconds(30));
  ~Client();

  v1::Node node();
  v1::ListDevicesResponse list_devices();
  v1::ListWorkloadsResponse list_workloads();

  // `next_chunk` gives an empty one at the end. Returns the SHA-256.
  std::string upload_input(std::optional<std::uint64_t> size_bytes,
                           const std::function<std::string()>& next_chunk);
  // The request must have an id, which is what makes a retry safe.
  v1::SubmitJobsResponse submit_jobs(const v1::SubmitJobsRequest& request);
  // Takes whole ids. Each numbered event arrives once, however often the connection drops.
  void watch_jobs(const std::vector<std::string>& job_ids,
                  const std::function<void(const v1::JobEvent&)>& on_event);
  v1::Job cancel_job(const std::string& id);
  v1::Job get_job(const std::string& id);
  v1::GetJobResponse get_job_with_log(const std::string& id);
  v1::ListJobsResponse list_jobs(const v1::ListJobsRequest& request);

  v1::Result get_result(const std::string& id);
  v1::QueryResultsResponse query_results(const v1::QueryResultsRequest& request);
  void read_artifact(const std::string& result_id, const std::string& name,
                     const std::function<void(std::string_view)>& on_chunk);

  using ImportSink = std::function<void(const v1::ImportResultsRequest&)>;
  // `produce` sends the parts, and is stopped as soon as the daemon refuses one.
  v1::ImportResultsResponse import_results(const std::function<void(const ImportSink&)>& produce);

  void read_backup(bool with_files, const std::function<void(std::string_view)>& on_chunk);

  v1::GetRooflineResponse get_roofline(const v1::GetRooflineRequest& request);

  // Any call with one request and one reply. It is sent again if the connection drops.
  template <typename Response>
  Response call(const google::protobuf::Message& request) {
    Response response;
    call(request, response);
    return response;
  }

 private:
  void call(const google::protobuf::Message& request, google::protobuf::Message& response);

  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace benchd::client
