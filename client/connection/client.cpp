// The only file that includes gRPC.

#include "client/connection/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include <map>
#include <thread>

#include "benchd/v1/service.grpc.pb.h"
#include "common/error.h"
#include "common/methods.h"
#include "common/units.h"

namespace benchd::client {
namespace {

using Channel = std::shared_ptr<grpc::Channel>;
using Message = google::protobuf::Message;
using Stub = v1::BenchService::Stub;

ErrorKind error_kind(grpc::StatusCode code) {
  switch (code) {
    case grpc::INVALID_ARGUMENT:
    case grpc::ALREADY_EXISTS:
    case grpc::OUT_OF_RANGE:
      return ErrorKind::invalid_input;
    case grpc::NOT_FOUND:
      return ErrorKind::not_found;
    case grpc::FAILED_PRECONDITION:
    case grpc::UNIMPLEMENTED:
      return ErrorKind::unsupported;
    case grpc::RESOURCE_EXHAUSTED:
      return ErrorKind::over_limit;
    case grpc::PERMISSION_DENIED:
    case grpc::UNAUTHENTICATED:
      return ErrorKind::denied;
    case grpc::UNAVAILABLE:
    case grpc::CANCELLED:  // by a server that is shutting down
    case grpc::DEADLINE_EXCEEDED:
      return ErrorKind::unavailable;
    default:
      return ErrorKind::internal;
  }
}

Channel open_channel(const Server& server) {
  grpc::ChannelArguments settings;
  settings.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A new channel must not inherit the back-off of the one it replaces.
  settings.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  settings.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  settings.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  settings.SetMaxReceiveMessageSize(64 << 20);
  if (server.open_socket) {
    return grpc::CreateCustomInsecureChannelFromFd("localhost", server.open_socket().release(),
                                                   settings);
  }
  return grpc::CreateCustomChannel("dns:///" + server.address, grpc::InsecureChannelCredentials(),
                                   settings);
}

// Protobuf would send such a request with a warning, and the daemon could not read it.
void require_utf8(const Message& request) {
  const google::protobuf::LogSilencer quiet;
  if (!std::unique_ptr<Message>(request.New())->ParseFromString(request.SerializeAsString())) {
    fail(ErrorKind::invalid_input, "names, tags and values must be UTF-8, and one of them is not");
  }
}

grpc::Status unary_call(const Channel& channel, grpc::ClientContext& context,
                        const Message& request, Message& response) {
  grpc::CompletionQueue queue;
  const auto call = grpc::TemplatedGenericStub<Message, Message>(channel).PrepareUnaryCall(
      &context, method_path(method_taking(*request.GetDescriptor())), request, &queue);
  grpc::Status status;
  call->StartCall();
  call->Finish(&response, &status, &status);
  void* tag = nullptr;
  bool finished = false;
  queue.Next(&tag, &finished);
  return status;
}

}  // namespace

class Client::Connection {
 public:
  Connection(Server server, Notify notify, std::chrono::milliseconds patience)
      : server_(std::move(server)), notify_(std::move(notify)), patience_(patience) {}

  // For a call that cannot be repeated.
  template <typename Call>
  void once(const Call& call) {
    if (!channel_) {
      channel_ = open_channel(server_);
      // A daemon that starts on demand may be exiting just now; the next try starts another.
      worth_retrying_ = worth_retrying_ || server_.starts_on_demand;
    }
    grpc::ClientContext context;
    const grpc::Status status = call(channel_, context);
    if (status.ok()) {
      return;
    }
    const ErrorKind kind = error_kind(status.error_code());
    if (kind == ErrorKind::unavailable) {
      channel_.reset();
      fail(kind, "cannot reach benchd at {}: {}", server_.address, status.error_message());
    }
    if (status.error_code() == grpc::UNIMPLEMENTED) {
      fail(kind, "the server at {} lacks this call: it is not benchd, or is older than benchctl",
           server_.address);
    }
    throw Error(kind, status.error_message());
  }

  template <typename Call>
  void with_retries(const Call& call) {
    while (true) {
      try {
        once(call);
        note_contact();
        return;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::unavailable || !pause_for_retry()) {
          throw;
        }
      }
    }
  }

  void note_contact() {
    worth_retrying_ = true;
    has_answered_ = true;
    lost_at_.reset();
  }

 private:
  bool pause_for_retry() {
    if (!worth_retrying_) {
      return false;
    }
    const auto now = std::chrono::steady_clock::now();
    if (!lost_at_ && has_answered_) {
      notify_(fmt::format("Lost the connection to benchd; retrying for {}",
                          format_seconds(std::chrono::duration<double>(patience_).count())));
    }
    lost_at_ = lost_at_.value_or(now);
    if (now - *lost_at_ >= patience_) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return true;
  }

  Server server_;
  Notify notify_;
  std::chrono::milliseconds patience_;
  Channel channel_;
  bool worth_retrying_ = false;
  bool has_answered_ = false;
  std::optional<std::chrono::steady_clock::time_point> lost_at_;
};

Client::Client(Server server, Notify notify, std::chrono::milliseconds patience)
    : connection_(std::make_unique<Connection>(std::move(server), std::move(notify), patience)) {}

Client::~Client() = default;

void Client::call(const Message& request, Message& response) {
  require_utf8(request);
  connection_->with_retries([&](const Channel& channel, grpc::ClientContext& context) {
    return unary_call(channel, context, request, response);
  });
}

v1::Node Client::node() { return call<v1::GetNodeResponse>(v1::GetNodeRequest()).node(); }

v1::ListDevicesResponse Client::list_devices() {
  return call<v1::ListDevicesResponse>(v1::ListDevicesRequest());
}

v1::ListWorkloadsResponse Client::list_workloads() {
  return call<v1::ListWorkloadsResponse>(v1::ListWorkloadsRequest());
}

std::string Client::upload_input(std::optional<std::uint64_t> size_bytes,
                                 const std::function<std::string()>& next_chunk) {
  v1::UploadInputResponse response;
  connection_->once([&](const Channel& channel, grpc::ClientContext& context) {
    Stub stub(channel);
    const auto writer = stub.UploadInput(&context, &response);
    v1::UploadInputRequest request;
    if (size_bytes) {
      request.set_size_bytes(*size_bytes);
    }
    request.set_data(next_chunk());
    while (writer->Write(request)) {
      request.Clear();
      request.set_data(next_chunk());
      if (request.data().empty()) {
        break;
      }
    }
    writer->WritesDone();
    return writer->Finish();
  });
  return response.sha256();
}

v1::SubmitJobsResponse Client::submit_jobs(const v1::SubmitJobsRequest& request) {
  return call<v1::SubmitJobsResponse>(request);
}

void Client::watch_jobs(const std::vector<std::string>& job_ids,
                        const std::function<void(const v1::JobEvent&)>& on_event) {
  std::map<std::string, std::uint32_t> last_sequence;
  connection_->with_retries([&](const Channel& channel, grpc::ClientContext& context) {
    Stub stub(channel);
    v1::WatchJobsRequest request;
    for (const std::string& id : job_ids) {
      v1::WatchedJob& job = *request.add_jobs();
      job.set_job_id(id);
      job.set_after_sequence(last_sequence[id]);
    }
    const auto reader = stub.WatchJobs(&context, request);
    for (v1::JobEvent event; reader->Read(&event);) {
      connection_->note_contact();
      if (event.sequence() != 0) {
        last_sequence[event.job_id()] = event.sequence();
      }
      on_event(event);
    }
    return reader->Finish();
  });
}

v1::Job Client::cancel_job(const std::string& id) {
  v1::CancelJobRequest request;
  request.set_job_id(id);
  return call<v1::CancelJobResponse>(request).job();
}

v1::Job Client::get_job(const std::string& id) {
  v1::GetJobRequest request;
  request.set_job_id(id);
  return call<v1::GetJobResponse>(request).job();
}

v1::GetJobResponse Client::get_job_with_log(const std::string& id) {
  v1::GetJobRequest request;
  request.set_job_id(id);
  request.set_include_log(true);
  return call<v1::GetJobResponse>(request);
}

v1::ListJobsResponse Client::list_jobs(const v1::ListJobsRequest& request) {
  return call<v1::ListJobsResponse>(request);
}

v1::Result Client::get_result(const std::string& id) {
  v1::GetResultRequest request;
  request.set_result_id(id);
  return call<v1::GetResultResponse>(request).result();
}

v1::QueryResultsResponse Client::query_results(const v1::QueryResultsRequest& request) {
  return call<v1::QueryResultsResponse>(request);
}

void Client::read_artifact(const std::string& result_id, const std::string& name,
                           const std::function<void(std::string_view)>& on_chunk) {
  v1::ReadArtifactRequest request;
  request.set_result_id(result_id);
  request.set_name(name);
  connection_->once([&](const Channel& channel, grpc::ClientContext& context) {
    Stub stub(channel);
    const auto reader = stub.ReadArtifact(&context, request);
    for (v1::ReadArtifactResponse chunk; reader->Read(&chunk);) {
      on_chunk(chunk.data());
    }
    return reader->Finish();
  });
}

v1::GetRooflineResponse Client::get_roofline(const v1::GetRooflineRequest& request) {
  return call<v1::GetRooflineResponse>(request);
}

}  // namespace benchd::client
