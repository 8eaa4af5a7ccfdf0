#include "server/app/daemon.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "common/error.h"
#include "common/remote/set_up.h"
#include "server/api/grpc/grpc_server.h"
#include "server/api/http/site.h"
#include "server/api/service/engine.h"
#include "server/app/systemd.h"
#include "server/app/upkeep.h"
#include "server/unattended/unattended.h"
#include "storage/admin/identity.h"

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
  // Under this, starting all the workers at once could fail for one or another.
  constexpr rlim_t least = 256;
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    if (limit.rlim_max < least) {
      fail(ErrorKind::unsupported,
           "only {} files may be open, and benchd needs {}; raise the limit (ulimit -n)",
           limit.rlim_max, least);
    }
    limit.rlim_cur = std::clamp(plenty, limit.rlim_cur, limit.rlim_max);
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
}

// Returns what an admin still has to see to, if anything.
std::string reload_settings(Engine& engine, http::Site& site,
                            const std::function<Config()>& read_settings,
                            std::optional<Janitor>& janitor,
                            const std::function<void(const Config&)>& start_unattended) {
  try {
    const Config wanted = read_settings();
    const auto pending =
        call_on(engine.loop, [&] { return adopt_settings(engine.config, wanted); });
    start_unattended(wanted);
    janitor.emplace(engine.storage, engine.node, wanted.retention);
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

// Before anything opens the database.
void become_new_node_if_copied(const Config& config) {
  const storage::StateDirectory directory(config.state_dir);
  if (const std::string sign = storage::set_aside_if_copied(directory); !sign.empty()) {
    spdlog::warn("this is a new node, as its state directory is a copy: {}", sign);
  }
  directory.announce_release();
}

}  // namespace

void run_daemon(const std::function<Config()>& read_settings) {
  const sigset_t signals = block_awaited_signals();
  const Config config = read_settings();
  start_logging();
  remote::set_up_grpc();
  allow_more_descriptors();
  become_new_node_if_copied(config);

  Engine engine(config, libexec_directory() / "benchd-supervisor", [] {
    spdlog::info("idle for long enough");
    ::kill(::getpid(), SIGTERM);
  });
  spdlog::info("benchd {} is node {} ({}), with its state in {}", engine.node.version(),
               engine.node.name(), engine.node.id(), config.state_dir.native());

  Service service(engine);
  http::Site site(engine, service);
  GrpcServer grpc(service, site, engine.listeners, config);
  site.start();
  engine.start();
  grpc.start();
  std::optional<Unattended> unattended;
  const auto start_unattended = [&](const Config& settings) {
    unattended.emplace(service, engine.storage.memos, settings);
  };
  start_unattended(config);
  std::optional<Janitor> janitor(std::in_place, engine.storage, engine.node, config.retention);
  Systemd systemd(engine);

  for (int received = 0; ::sigwait(&signals, &received) == 0 && received == SIGHUP;) {
    Systemd::reloading();
    const std::string remark =
        reload_settings(engine, site, read_settings, janitor, start_unattended);
    // Its outcome wakes the streams to hubs, which then notice a renewed certificate.
    engine.probe_again();
    systemd.reloaded(remark);
  }
  Systemd::stopping();
  spdlog::info("stopping");
  engine.storage.directory.announce_release();
  grpc.stop_listening();
  if (unattended) {
    unattended->stop();
  }
  engine.stop();
}

}  // namespace benchd::server
