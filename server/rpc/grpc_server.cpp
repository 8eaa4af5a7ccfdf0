#include "server/rpc/grpc_server.h"

#include <fmt/format.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <spdlog/spdlog.h>

#include "common/error.h"
#include "common/remote/peer.h"
#include "server/access/listeners.h"
#include "server/rpc/access_adapter.h"
#include "server/rpc/admin_adapter.h"
#include "server/rpc/bench_adapter.h"
#include "server/rpc/check_adapter.h"
#include "server/rpc/compare_adapter.h"
#include "server/rpc/dashboard_adapter.h"
#include "server/rpc/fleet_adapter.h"
#include "server/rpc/health.h"
#include "server/rpc/hold_adapter.h"
#include "server/rpc/import_adapter.h"
#include "server/rpc/renewable_tls.h"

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

std::shared_ptr<grpc::ServerCredentials> credentials_for(const std::string& address,
                                                         Listeners& listeners) {
  if (!listeners.needs_tls(address)) {
    return grpc::InsecureServerCredentials();
  }
  return renewable_tls_credentials(listeners);
}

}  // namespace

struct GrpcServer::Parts {
  Parts(Service& service, http::Site& site)
      : calls(service),
        access(calls, service),
        admin(calls, service),
        bench(calls, service),
        holds(calls, service),
        imports(calls, service),
        compare(calls, service),
        dashboard(calls, site),
        fleet(calls, service),
        check(calls, service) {}

  Calls calls;
  AccessAdapter access;
  AdminAdapter admin;
  BenchAdapter bench;
  HoldAdapter holds;
  ImportAdapter imports;
  CompareAdapter compare;
  DashboardAdapter dashboard;
  FleetAdapter fleet;
  HealthService health;
  CheckAdapter check;
  // Handshakes call into these.
  std::vector<std::shared_ptr<grpc::ServerCredentials>> credentials;
  std::unique_ptr<grpc::Server> server;
};

GrpcServer::GrpcServer(Service& service, http::Site& site, Listeners& listeners,
                       const std::vector<std::string>& tcp_addresses)
    : parts_(std::make_unique<Parts>(service, site)) {
  remote::silence_handshake_failures();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  configure_transport(builder);
  builder.RegisterService(&parts_->access);
  builder.RegisterService(&parts_->admin);
  builder.RegisterService(&parts_->bench);
  builder.RegisterService(&parts_->holds);
  builder.RegisterService(&parts_->imports);
  builder.RegisterService(&parts_->compare);
  builder.RegisterService(&parts_->dashboard);
  builder.RegisterService(&parts_->fleet);
  builder.RegisterService(&parts_->health);
  builder.RegisterService(&parts_->check);
  std::vector<int> ports(tcp_addresses.size());
  for (std::size_t i = 0; i < ports.size(); ++i) {
    parts_->credentials.push_back(credentials_for(tcp_addresses[i], listeners));
    builder.AddListeningPort(tcp_addresses[i], parts_->credentials.back(), &ports[i]);
  }
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) {
    fail(ErrorKind::unavailable, "cannot listen on {}; is the port in use?",
         fmt::join(tcp_addresses, " and "));
  }
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const std::string& address = tcp_addresses[i];
    remote::HostAndPort bound = remote::split_address(address).value_or(remote::HostAndPort{});
    bound.port = static_cast<std::uint16_t>(ports[i]);
    listeners.add(bound);
    spdlog::info("listening on {}{}", bound.text(),
                 listeners.needs_tls(address) ? " with TLS" : "");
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
