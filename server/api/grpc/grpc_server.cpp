#include "server/api/grpc/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <list>
#include <thread>

#include "common/error.h"
#include "common/remote/peer.h"
#include "server/access/crowding.h"
#include "server/access/listeners.h"
#include "server/api/grpc/health.h"
#include "server/api/grpc/methods.h"
#include "server/api/grpc/renewable_tls.h"
#include "server/api/grpc/unix_listener.h"
#include "server/node/workers/sandbox.h"

namespace benchd::server {
namespace {

void configure_transport(grpc::ServerBuilder& builder) {
  // Pings in both directions keep a long, quiet watch alive.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  // By default its threads wake every ten seconds to see whether they are still needed.
  builder.SetSyncServerOption(grpc::ServerBuilder::CQ_TIMEOUT_MSEC,
                              std::numeric_limits<int>::max());
}

std::shared_ptr<grpc::ServerCredentials> loopback_credentials(Listeners& listeners) {
  const TlsIdentity identity = listeners.loopback_identity();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({.private_key = identity.key, .cert_chain = identity.chain});
  return grpc::SslServerCredentials(options);
}

// Until its client speaks, a connection costs a descriptor and no more. The byte is left unread.
void await_first_byte(EventLoop& loop, FileDescriptor connection,
                      std::function<void(FileDescriptor, char)> take) {
  using Socket = boost::asio::posix::stream_descriptor;
  const auto socket = std::make_shared<Socket>(loop, connection.release());
  const auto patience = std::make_shared<Alarm>(loop);
  patience->set(std::chrono::minutes(1), [socket] { socket->close(); });
  socket->async_wait(Socket::wait_read, [socket, patience, take = std::move(take)](
                                            const boost::system::error_code& error) {
    if (char first = 0; !error && ::recv(socket->native_handle(), &first, 1, MSG_PEEK) == 1) {
      take(FileDescriptor(socket->release()), first);
    }
  });
}

}  // namespace

// A way to hand gRPC a TCP connection, which then gets these credentials.
// NOLINTNEXTLINE(misc-use-internal-linkage): GCC would then refuse it as a member of Parts
class Entrance {
 public:
  Entrance(grpc::ServerBuilder& builder, std::shared_ptr<grpc::ServerCredentials> credentials)
      : credentials_(std::move(credentials)),
        acceptor_(builder.experimental().AddExternalConnectionAcceptor(
            grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
            credentials_)) {}

  void take(int listener, FileDescriptor connection) const {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters;
    parameters.listener_fd = listener;
    parameters.fd = connection.release();
    acceptor_->HandleNewConnection(&parameters);
  }

 private:
  std::shared_ptr<grpc::ServerCredentials> credentials_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
};

struct GrpcServer::Parts {
  Parts(Service& service, http::Site& site, const Config& config)
      : connections(affordable_connections(config.limits.grpc_connections)),
        calls(service, connections),
        services(make_grpc_services(calls, service, site)) {}

  void listen_at(const std::filesystem::path& path);
  void listen_on(const std::string& address, Listeners& listeners, grpc::ServerBuilder& builder);

  Connections connections;
  Calls calls;
  GrpcServices services;
  HealthService health;
  // Handshakes call into their credentials.
  std::list<Entrance> entrances;
  std::unique_ptr<grpc::Server> server;
  EventLoop loop;
  std::list<UnixListener> sockets;
  std::list<SocketListener> ports;
  std::thread thread;
};

void GrpcServer::Parts::listen_at(const std::filesystem::path& path) {
  sockets.emplace_back(loop, path).start([this](FileDescriptor connection) {
    if (!comes_from_worker(connection) && connections.admit(connection)) {
      await_first_byte(loop, std::move(connection), [this](FileDescriptor heard, char /*first*/) {
        grpc::AddInsecureChannelFromFd(server.get(), heard.release());
      });
    }
  });
}

void GrpcServer::Parts::listen_on(const std::string& address, Listeners& listeners,
                                  grpc::ServerBuilder& builder) {
  const bool needs_tls = listeners.needs_tls(address);
  const Entrance& tls = entrances.emplace_back(
      builder, needs_tls ? renewable_tls_credentials(listeners) : loopback_credentials(listeners));
  const Entrance& other =
      needs_tls ? tls : entrances.emplace_back(builder, grpc::InsecureServerCredentials());
  remote::HostAndPort bound = remote::split_address(address).value_or(remote::HostAndPort{});
  for (FileDescriptor& socket : listen_on_tcp(bound)) {
    const auto lead_in = [&tls, &other, listener = socket.get()](FileDescriptor heard, char first) {
      constexpr char tls_handshake = 0x16;
      (first == tls_handshake ? tls : other).take(listener, std::move(heard));
    };
    ports.emplace_back(loop, std::move(socket)).start([this, lead_in](FileDescriptor connection) {
      if (connections.admit(connection)) {
        await_first_byte(loop, std::move(connection), lead_in);
      }
    });
  }
  listeners.add(bound);
  spdlog::info("listening on {}{}", bound.text(), needs_tls ? " with TLS" : "");
}

GrpcServer::GrpcServer(Service& service, http::Site& site, Listeners& listeners,
                       const Config& config)
    : parts_(std::make_unique<Parts>(service, site, config)) {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  configure_transport(builder);
  for (const auto& [name, methods] : parts_->services) {
    builder.RegisterService(methods.get());
  }
  builder.RegisterService(&parts_->health);
  for (const std::string& address : config.listen) {
    if (const auto path = socket_path(address)) {
      parts_->listen_at(*path);
      spdlog::info("listening on {}", address);
    }
  }
  for (const std::string& address : config.listen) {
    if (!socket_path(address)) {
      parts_->listen_on(address, listeners, builder);
    }
  }
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) {
    fail(ErrorKind::internal, "gRPC cannot start its server");
  }
}

GrpcServer::~GrpcServer() {
  stop_listening();
  parts_->health.stop();
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
}

void GrpcServer::start() {
  parts_->thread = std::thread([this] { parts_->loop.run(); });
}

void GrpcServer::stop_listening() {
  if (parts_->thread.joinable()) {
    parts_->loop.stop();
    parts_->thread.join();
  }
  parts_->sockets.clear();
  parts_->ports.clear();
}

}  // namespace benchd::server
