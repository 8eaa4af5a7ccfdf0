#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "common/error.h"
#include "common/os/file_descriptor.h"
#include "common/version.h"
#include "server/app/config_file.h"
#include "server/app/daemon.h"
#include "server/base/config.h"
#include "storage/admin/backup.h"
#include "storage/admin/transient_state.h"

namespace benchd::server {
namespace {

constexpr int exit_bad_usage = 2;

struct Flags {
  std::string config_file;
  std::string state_dir;
  std::string node_name;
  std::vector<std::string> listen;
  std::string http;
  std::vector<std::string> worker_dirs;
  std::vector<std::string> workload_dirs;
  std::string idle_exit;
  std::string restore;
  bool no_auth = false;
  bool transient = false;
  bool check_config = false;
};

void declare_flags(CLI::App& app, Flags& flags) {
  app.add_option("--config", flags.config_file, "Settings in TOML; flags override them")
      ->type_name("FILE");
  app.add_option("--state-dir", flags.state_dir,
                 "Where jobs and results are kept [/var/lib/benchd]")
      ->type_name("DIR");
  app.add_option("--node-name", flags.node_name, "This node's name in results [the host name]")
      ->type_name("NAME");
  app.add_option("--listen", flags.listen,
                 "unix:PATH or HOST:PORT; repeatable [unix:/run/benchd/benchd.sock, or benchd.sock "
                 "in a --state-dir]")
      ->type_name("ADDRESS");
  app.add_option("--http", flags.http, "Serve the HTTP API, /metrics and the dashboard here")
      ->type_name("HOST:PORT");
  app.add_flag("--no-auth", flags.no_auth, "Let anyone on loopback TCP read and submit");
  app.add_option("--worker-dir", flags.worker_dirs,
                 "Look for workers here, not in ../libexec/benchd; repeatable")
      ->type_name("DIR");
  app.add_option("--workload-dir", flags.workload_dirs,
                 "Where the lab's own workloads are defined; repeatable [/etc/benchd/workloads.d]")
      ->type_name("DIR");
  app.add_option("--idle-exit", flags.idle_exit,
                 "Exit after this long without a job or a call, such as 5m")
      ->type_name("DURATION");
  app.add_flag("--transient", flags.transient,
               "For benchctl run: make a new --state-dir, and remove it when the parent exits")
      ->needs("--state-dir");
  app.add_flag("--check-config", flags.check_config, "Check the settings and exit");
  app.add_option("--restore", flags.restore,
                 "Fill a new state directory from this backup, or - for standard input, and exit")
      ->type_name("FILE");
  app.set_version_flag("--version", fmt::format("benchd {}", version()));
}

Config configure(const Flags& flags) {
  Config config = flags.config_file.empty() ? Config{} : read_config_file(flags.config_file);
  if (const char* lock_dir = std::getenv("BENCHD_LOCK_DIR"); lock_dir && *lock_dir != '\0') {
    config.lock_dir = lock_dir;
  }
  if (!flags.state_dir.empty()) {
    config.state_dir = flags.state_dir;
  }
  if (!flags.node_name.empty()) {
    config.node_name = flags.node_name;
  }
  if (!flags.listen.empty()) {
    config.listen = flags.listen;
  }
  if (!flags.http.empty()) {
    config.http = flags.http;
  }
  if (!flags.worker_dirs.empty()) {
    config.worker_dirs.assign(flags.worker_dirs.begin(), flags.worker_dirs.end());
  }
  if (!flags.workload_dirs.empty()) {
    config.workload_dirs.assign(flags.workload_dirs.begin(), flags.workload_dirs.end());
  }
  if (!flags.idle_exit.empty()) {
    config.idle_exit = parse_duration("--idle-exit", flags.idle_exit);
  }
  config.no_auth = config.no_auth || flags.no_auth;
  config.transient = flags.transient;
  complete(config);
  return config;
}

void restore_state(const std::string& backup, const Config& config) {
  const FileDescriptor file(backup == "-" ? ::dup(STDIN_FILENO) : ::open(backup.c_str(), O_RDONLY));
  if (!file) {
    fail(ErrorKind::invalid_input, "cannot read {}: {}", backup, std::strerror(errno));
  }
  storage::restore_backup(file.get(), config.state_dir);
  fmt::print(
      "restored {}\nIts invites are void. Its tokens are suspended until 'benchctl token "
      "resume'.\n",
      config.state_dir.native());
}

void run_transient_daemon(const Flags& flags) {
  // Held back until the daemon awaits it, so that even an early one leaves no state behind.
  sigset_t termination;
  sigemptyset(&termination);
  sigaddset(&termination, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &termination, nullptr);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  const Config config = configure(flags);
  // A clock is often mended by a reboot, which the usual folder of locks does not outlast.
  const char* locks = std::getenv("BENCHD_LOCK_DIR");
  const storage::TransientState state(config.state_dir, config.node_name,
                                      locks != nullptr && *locks != '\0' ? locks : "/var/tmp");
  run_daemon([&] { return configure(flags); });
}

int run(int argc, char** argv) {
  CLI::App app("Runs benchmark jobs on this node's devices and keeps their results.", "benchd");
  Flags flags;
  declare_flags(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : exit_bad_usage;
  }
  if (flags.check_config) {
    configure(flags);
    fmt::print("the configuration is valid\n");
  } else if (app.count("--restore") != 0) {
    restore_state(flags.restore, configure(flags));
  } else if (flags.transient) {
    run_transient_daemon(flags);
  } else {
    run_daemon([&] { return configure(flags); });
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace benchd::server

int main(int argc, char** argv) {
  try {
    return benchd::server::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "benchd: %s\n", error.what());
    const auto* known = dynamic_cast<const benchd::Error*>(&error);
    const bool bad_usage = known != nullptr && known->kind() == benchd::ErrorKind::invalid_input;
    return bad_usage ? benchd::server::exit_bad_usage : EXIT_FAILURE;
  }
}
