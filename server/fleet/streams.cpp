#include "server/fleet/streams.h"

#include <grpcpp/channel.h>
#include <sys/stat.h>
#include <unistd.h>

#include "benchd/v1/fleet.grpc.pb.h"
#include "benchd/v1/service.grpc.pb.h"
#include "common/os/file_descriptor.h"

namespace benchd::server {
namespace {

// `open` starts the call in the context that it is given.
template <typename Message, typename Open>
void receive_stream(const remote::Peer& node, const remote::CallOptions& options,
                    const Receiver<Message>& take, const Open& open) {
  grpc::ClientContext context;
  node.prepare(context, options);
  const std::stop_callback cancel(options.stop, [&context] { context.TryCancel(); });
  const auto reader = open(context);
  for (bool first = true;; first = false) {
    // A new one each time, so that a quiet stream holds no memory.
    Message message;
    if (!reader->Read(&message)) {
      break;
    }
    if (first && options.certificate_expiry != nullptr) {
      *options.certificate_expiry = remote::certificate_expiry(context);
    }
    if (!take(message)) {
      context.TryCancel();
      return;
    }
  }
  node.check(reader->Finish());
}

}  // namespace

void read_node_log(const remote::Peer& node, const v1::ReadLogRequest& request,
                   const remote::CallOptions& options, const Receiver<v1::ReadLogResponse>& take) {
  v1::FleetService::Stub stub(node.channel());
  receive_stream(node, options, take,
                 [&](grpc::ClientContext& context) { return stub.ReadLog(&context, request); });
}

void watch_node_jobs(const remote::Peer& node, const v1::WatchJobsRequest& request,
                     const remote::CallOptions& options, const Receiver<v1::JobEvent>& take) {
  v1::BenchService::Stub stub(node.channel());
  receive_stream(node, options, take,
                 [&](grpc::ClientContext& context) { return stub.WatchJobs(&context, request); });
}

void read_node_artifact(const remote::Peer& node, const v1::ReadArtifactRequest& request,
                        const remote::CallOptions& options,
                        const Receiver<v1::ReadArtifactResponse>& take) {
  v1::BenchService::Stub stub(node.channel());
  receive_stream(node, options, take, [&](grpc::ClientContext& context) {
    return stub.ReadArtifact(&context, request);
  });
}

void upload_to_node(const remote::Peer& node, const FileDescriptor& file,
                    const remote::CallOptions& options) {
  constexpr std::size_t chunk_bytes = std::size_t{256} << 10;
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) {
    fail_system_call("read", "an input file");
  }
  grpc::ClientContext context;
  node.prepare(context, options);
  const std::stop_callback cancel(options.stop, [&context] { context.TryCancel(); });
  v1::BenchService::Stub stub(node.channel());
  v1::UploadInputResponse response;
  const auto writer = stub.UploadInput(&context, &response);
  v1::UploadInputRequest chunk;
  chunk.set_size_bytes(static_cast<std::uint64_t>(status.st_size));
  std::string& data = *chunk.mutable_data();
  do {
    data.resize(chunk_bytes);
    const ssize_t size = ::read(file.get(), data.data(), data.size());
    if (size < 0) {
      fail_system_call("read", "an input file");
    }
    data.resize(static_cast<std::size_t>(size));
  } while (!data.empty() && writer->Write(chunk));
  writer->WritesDone();
  node.check(writer->Finish());
}

}  // namespace benchd::server
