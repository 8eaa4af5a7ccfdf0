#include "server/daemon.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <list>

#include "server/engine.h"
#include "server/http/site.h"
#include "server/rpc/grpc_server.h"
#include "server/rpc/unix_listener.h"

namespace benchd::server {
namespace {

// Every later thread inherits the mask, so no system call anywhere is interrupted by these.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  // Past a file size limit, a write should fail like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  return signals;
}

}  // namespace

void run_daemon(const Config& config) {
  const sigset_t stop_signals = block_stop_signals();
  spdlog::set_default_logger(spdlog::stderr_logger_mt("benchd"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");

  Engine engine(config, libexec_directory() / "benchd-supervisor", [] {
    spdlog::info("idle for long enough");
    ::kill(::getpid(), SIGTERM);
  });
  spdlog::info("benchd {} is node {} ({}), with its state in {}", engine.node.version(),
               engine.node.name(), engine.node.id(), config.state_dir.native());

  std::list<UnixListener> sockets;
  std::vector<std::string> tcp_addresses;
  for (const std::string& address : config.listen) {
    if (const auto path = socket_path(address)) {
      sockets.emplace_back(engine.loop, *path);
      spdlog::info("listening on {}", address);
    } else {
      tcp_addresses.push_back(address);
    }
  }
  Service service(engine);
  http::Site site(engine, service);
  GrpcServer grpc(service, site, engine.listeners, tcp_addresses);
  for (UnixListener& socket : sockets) {
    socket.start([&grpc](FileDescriptor connection) { grpc.adopt(std::move(connection)); });
  }
  site.start();
  engine.start();

  int received = 0;
  ::sigwait(&stop_signals, &received);
  spdlog::info("stopping");
  engine.storage.directory.announce_release();
  call_on(engine.loop, [&] { std::ranges::for_each(sockets, &UnixListener::close); });
  engine.stop();
}

}  // namespace benchd::server
