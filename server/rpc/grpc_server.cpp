#include "server/rpc/grpc_server.h"

#include <fmt/format.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <spdlog/spdlog.h>

#include "common/error.h"
#include "server/rpc/bench_adapter.h"
#include "server/rpc/health.h"

namespace benchd::server {
namespace {

void configure_transport(grpc::ServerBuilder& builder) {
  // Otherwise two daemons would share a port in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Pings in both directions keep a long, quiet watch alive.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  // By default its threads wake every ten seconds to see whether they are still needed.
  builder.SetSyncServerOption(grpc::ServerBuilder::CQ_TIMEOUT_MSEC,
                              std::numeric_limits<int>::max());
}

}  // namespace

struct GrpcServer::Parts {
  explicit Parts(Service& service) : calls(service), bench(calls, service) {}

  Calls calls;
  BenchAdapter bench;
  HealthService health;
  std::unique_ptr<grpc::Server> server;
};

GrpcServer::GrpcServer(Service& service, const std::vector<std::string>& tcp_addresses)
    : parts_(std::make_unique<Parts>(service)) {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  configure_transport(builder);
  builder.RegisterService(&parts_->bench);
  builder.RegisterService(&parts_->health);
  std::vector<int> ports(tcp_addresses.size());
  for (std::size_t i = 0; i < ports.size(); ++i) {
    builder.AddListeningPort(tcp_addresses[i], grpc::InsecureServerCredentials(), &ports[i]);
  }
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) {
    fail(ErrorKind::unavailable, "cannot listen on {}; is the port in use?",
         fmt::join(tcp_addresses, " and "));
  }
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const std::string& address = tcp_addresses[i];
    spdlog::info("listening on {}:{}", address.substr(0, address.rfind(':')), ports[i]);
  }
}

GrpcServer::~GrpcServer() {
  parts_->health.stop();
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
}

void GrpcServer::adopt(FileDescriptor connection) {
  grpc::AddInsecureChannelFromFd(parts_->server.get(), connection.release());
}

}  // namespace benchd::server
