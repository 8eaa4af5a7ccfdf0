#include "client/connection/client.h"

#include <grpcpp/channel.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "benchd/v1/access.pb.h"
#include "benchd/v1/admin.grpc.pb.h"
#include "benchd/v1/import.grpc.pb.h"
#include "benchd/v1/service.grpc.pb.h"
#include "common/error.h"
#include "common/remote/address.h"
#include "common/remote/methods.h"
#include "common/remote/peer.h"
#include "common/text/units.h"

namespace benchd::client {
namespace {

using Message = google::protobuf::Message;
using Stub = v1::BenchService::Stub;

remote::Peer reach(const Server& server) {
  if (server.open_socket) {
    return {server.address, server.open_socket()};
  }
  v1::Endpoint endpoint;
  endpoint.set_address(server.address);
  endpoint.set_certificate(server.certificate);
  endpoint.set_server_name(server.server_name);
  return {endpoint, server.token};
}

// For a TCP server of which no certificate is known.
std::string tls_hint(const Server& server, std::string_view failure) {
  if (server.open_socket || !server.certificate.empty()) {
    return "";
  }
  // A TLS server hangs up on a client that speaks in the clear.
  const bool hung_up = failure.ends_with("Socket closed") || failure.ends_with("reset by peer");
  if (hung_up && remote::is_loopback(server.address)) {
    return "; if it speaks TLS, use 'benchctl login' or --ca-file";
  }
  return failure.starts_with("the certificate of") ? " for 'benchctl login', or use --ca-file" : "";
}

// Tells a daemon that is stopped or frozen from one that has nothing to say, by asking after its
// health while a call lasts. gRPC's pings cannot: their answers go unread while this process waits
// for its own input or output.
class Watchdog {
 public:
  Watchdog(const remote::Peer& peer, std::chrono::seconds timeout)
      : thread_(
            [this, peer, timeout](const std::stop_token& done) { watch(peer, timeout, done); }) {}

  // Stops when the daemon is given up.
  [[nodiscard]] std::stop_token alarm() const { return alarm_.get_token(); }

 private:
  void watch(const remote::Peer& peer, std::chrono::seconds timeout, const std::stop_token& done) {
    constexpr std::chrono::seconds pause{3};
    std::mutex mutex;
    std::condition_variable_any ended;
    std::unique_lock lock(mutex);
    while (!ended.wait_for(lock, done, pause, [&] { return done.stop_requested(); })) {
      // Twice, since it may be this process that was stopped.
      if (!peer.answers(timeout, done) && !peer.answers(timeout, done)) {
        alarm_.request_stop();
        return;
      }
    }
  }

  std::stop_source alarm_;
  std::jthread thread_;
};

// A call that works on a stub.
template <typename ServiceStub = Stub, typename Call>
auto streaming(Call call) {
  return [call](const remote::Peer& peer, const std::stop_token& given_up) {
    ServiceStub stub(peer.channel());
    grpc::ClientContext context;
    peer.prepare(context);
    const std::stop_callback cancel(given_up, [&context] { context.TryCancel(); });
    peer.check(call(stub, context));
  };
}

// Protobuf would send such a request with a warning, and the daemon could not read it.
void require_utf8(const Message& request) {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  const google::protobuf::LogSilencer quiet;
#endif
  if (!std::unique_ptr<Message>(request.New())->ParseFromString(request.SerializeAsString())) {
    fail(ErrorKind::invalid_input, "names, tags and values must be UTF-8, and one of them is not");
  }
}

}  // namespace

class Client::Connection {
 public:
  Connection(Server server, Notify notify, std::chrono::milliseconds patience)
      : server_(std::move(server)), notify_(std::move(notify)), patience_(patience) {}

  // For a call that cannot be repeated.
  template <typename Call>
  void once(const Call& call) {
    const std::chrono::seconds timeout(server_.open_socket ? 5 : 10);
    std::stop_token alarm;
    try {
      if (!peer_) {
        peer_ = reach(server_);
        // A daemon that starts on demand may be exiting just now; the next try starts another.
        worth_retrying_ = worth_retrying_ || server_.starts_on_demand;
      }
      // A copy, since a call made from within a stream may drop the connection.
      const remote::Peer peer = *peer_;
      const Watchdog watchdog(peer, timeout);
      alarm = watchdog.alarm();
      call(peer, alarm);
    } catch (const NodeUnreachable&) {
      throw;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::unavailable) {
        peer_.reset();
      }
      if (alarm.stop_requested()) {
        is_given_up_ = true;
        fail(ErrorKind::unavailable,
             "benchd at {} has not answered for {} s; is it stopped or frozen?", server_.address,
             2 * timeout.count());
      }
      fail(error.kind(), "{}{}", error.what(), tls_hint(server_, error.what()));
    }
  }

  template <typename Call>
  void with_retries(const Call& call) {
    while (true) {
      try {
        once(call);
        note_contact();
        return;
      } catch (const NodeUnreachable&) {
        throw;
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
    if (!worth_retrying_ || is_given_up_) {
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
  std::optional<remote::Peer> peer_;
  bool worth_retrying_ = false;
  bool has_answered_ = false;
  bool is_given_up_ = false;
  std::optional<std::chrono::steady_clock::time_point> lost_at_;
};

Client::Client(Server server, Notify notify, std::chrono::milliseconds patience)
    : connection_(std::make_unique<Connection>(std::move(server), std::move(notify), patience)) {}

Client::~Client() = default;

void Client::call(const Message& request, Message& response) {
  require_utf8(request);
  connection_->with_retries([&](const remote::Peer& peer, const std::stop_token& given_up) {
    peer.call(request, response, {.stop = given_up});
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
  connection_->once(streaming([&](Stub& stub, grpc::ClientContext& context) {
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
  }));
  return response.sha256();
}

v1::SubmitJobsResponse Client::submit_jobs(const v1::SubmitJobsRequest& request) {
  return call<v1::SubmitJobsResponse>(request);
}

void Client::watch_jobs(const std::vector<std::string>& job_ids,
                        const std::function<void(const v1::JobEvent&)>& on_event) {
  std::map<std::string, std::uint32_t> last_sequence;
  connection_->with_retries(streaming([&](Stub& stub, grpc::ClientContext& context) {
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
  }));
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
  connection_->once(streaming([&](Stub& stub, grpc::ClientContext& context) {
    const auto reader = stub.ReadArtifact(&context, request);
    for (v1::ReadArtifactResponse chunk; reader->Read(&chunk);) {
      on_chunk(chunk.data());
    }
    return reader->Finish();
  }));
}

v1::ImportResultsResponse Client::import_results(
    const std::function<void(const ImportSink&)>& produce) {
  struct StreamClosed : std::exception {};
  node();  // this one is retried, should a daemon that starts on demand be exiting
  v1::ImportResultsResponse response;
  connection_->once(
      streaming<v1::ImportService::Stub>([&](auto& stub, grpc::ClientContext& context) {
        const auto writer = stub.ImportResults(&context, &response);
        try {
          produce([&](const v1::ImportResultsRequest& part) {
            if (!writer->Write(part)) {
              throw StreamClosed();
            }
          });
        } catch (const StreamClosed&) {
          return writer->Finish();
        }
        writer->WritesDone();
        return writer->Finish();
      }));
  return response;
}

void Client::read_backup(bool with_files, const std::function<void(std::string_view)>& on_chunk) {
  v1::CreateBackupRequest request;
  request.set_without_files(!with_files);
  connection_->once(
      streaming<v1::AdminService::Stub>([&](auto& stub, grpc::ClientContext& context) {
        const auto reader = stub.CreateBackup(&context, request);
        for (v1::CreateBackupResponse chunk; reader->Read(&chunk);) {
          on_chunk(chunk.data());
        }
        return reader->Finish();
      }));
}

v1::GetRooflineResponse Client::get_roofline(const v1::GetRooflineRequest& request) {
  return call<v1::GetRooflineResponse>(request);
}

}  // namespace benchd::client
