#include "server/daemon.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <optional>

#include "server/engine.h"
#include "server/http/site.h"
#include "server/rpc/grpc_server.h"
#include "server/rpc/unix_listener.h"
#include "server/systemd.h"
#include "server/upkeep/janitor.h"
#include "server/upkeep/reload.h"

namespace benchd::server {
namespace {

// Every later thread inherits the mask, so no system call anywhere is interrupted by these.
sigset_t block_awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  // Past a file size limit, a write should fail like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  return signals;
}

// A shell's usual 1,024 are too few for a couple of hundred clients that submit at once.
void allow_more_descriptors() {
  constexpr rlim_t plenty = 65536;
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = std::clamp(plenty, limit.rlim_cur, limit.rlim_max);
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
}

// Returns what an admin still has to see to, if anything.
std::string reload_settings(Engine& engine, http::Site& site,
                            const std::function<Config()>& read_settings,
                            std::optional<Janitor>& janitor) {
  try {
    const Config wanted = read_settings();
    const auto pending =
        call_on(engine.loop, [&] { return adopt_settings(engine.config, wanted); });
    janitor.emplace(engine.storage, wanted.retention);
    if (engine.listeners.renew_tls_identity()) {
      site.show_renewed_certificate();
    }
    if (pending.empty()) {
      spdlog::info("reloaded the settings");
      return {};
    }
    std::string remark = fmt::format("a restart is needed for {}", fmt::join(pending, ", "));
    spdlog::warn("reloaded the settings; {}", remark);
    return remark;
  } catch (const std::exception& error) {
    spdlog::error("keeping the old settings: {}", error.what());
    return fmt::format("the settings were not reloaded: {}", error.what());
  }
}

void admit_connection(GrpcServer& grpc, FileDescriptor connection) {
  if (!comes_from_worker(connection)) {
    grpc.adopt(std::move(connection));
  }
}

}  // namespace

void run_daemon(const std::function<Config()>& read_settings) {
  const sigset_t signals = block_awaited_signals();
  const Config config = read_settings();
  start_logging();
  allow_more_descriptors();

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
    socket.start(
        [&grpc](FileDescriptor connection) { admit_connection(grpc, std::move(connection)); });
  }
  site.start();
  engine.start();
  std::optional<Janitor> janitor(std::in_place, engine.storage, config.retention);
  Systemd systemd(engine);

  for (int received = 0; ::sigwait(&signals, &received) == 0 && received == SIGHUP;) {
    Systemd::reloading();
    const std::string remark = reload_settings(engine, site, read_settings, janitor);
    // Its outcome wakes the streams to hubs, which then notice a renewed certificate.
    engine.probe_again();
    systemd.reloaded(remark);
  }
  Systemd::stopping();
  spdlog::info("stopping");
  engine.storage.directory.announce_release();
  call_on(engine.loop, [&] { std::ranges::for_each(sockets, &UnixListener::close); });
  engine.stop();
}

}  // namespace benchd::server
