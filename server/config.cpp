#include "server/config.h"

#include <sys/un.h>
#include <sys/utsname.h>

#include <algorithm>

#include "common/error.h"
#include "common/remote/address.h"
#include "common/units.h"
#include "common/worker_protocol.h"
#include "server/access/tls_identity.h"
#include "server/text.h"

namespace benchd::server {
namespace {

// They need not exist yet.
void complete_workload_dirs(std::vector<std::filesystem::path>& directories) {
  if (directories.empty()) {
    directories.emplace_back(worker_protocol::system_workload_dir);
  }
  for (std::filesystem::path& directory : directories) {
    if (directory.empty() || directory.native().find(':') != std::string::npos) {
      fail(ErrorKind::invalid_input,
           "'{}' cannot be a workload directory: it is empty or has a ':'", directory.native());
    }
    directory = std::filesystem::absolute(directory);
  }
}

}  // namespace

Duration to_duration(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

std::string format_duration(Duration duration) {
  return format_seconds(std::chrono::duration<double>(duration).count());
}

Duration parse_duration(std::string_view setting, std::string_view text) {
  const auto seconds = parse_seconds(text);
  if (!seconds || *seconds <= 0 || std::chrono::duration<double>(*seconds) > longest_duration) {
    fail(ErrorKind::invalid_input,
         "{} cannot be '{}'; it takes a duration (such as 90s, 15m or 24h) above 0 and up to {}",
         setting, text, format_duration(longest_duration));
  }
  return to_duration(*seconds);
}

void check_address(const std::string& address, bool no_auth) {
  if (const auto path = socket_path(address)) {
    constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
    if (path->empty() || path->native().size() > longest) {
      fail(ErrorKind::invalid_input,
           "cannot listen on {}: a socket's path must be 1 to {} bytes long; give another with "
           "--listen unix:PATH",
           address, longest);
    }
    return;
  }
  if (!remote::split_address(address)) {
    fail(ErrorKind::invalid_input, "cannot listen on '{}': an address is unix:PATH or HOST:PORT",
         address);
  }
  if (no_auth && !remote::is_loopback(address)) {
    fail(ErrorKind::invalid_input,
         "cannot listen on {}: --no-auth is accepted on loopback only (localhost, 127.0.0.1 or "
         "[::1])",
         address);
  }
}

void complete(Config& config) {
  // The first token can be made only on a socket.
  const auto is_socket = [](const std::string& address) {
    return socket_path(address).has_value();
  };
  if (config.listen.empty() ||
      (!config.no_auth && std::ranges::none_of(config.listen, is_socket))) {
    const std::filesystem::path directory =
        config.state_dir.empty() ? "/run/benchd" : config.state_dir;
    config.listen.push_back("unix:" + (directory / "benchd.sock").native());
  }
  if (config.state_dir.empty()) {
    config.state_dir = "/var/lib/benchd";
  }
  if (config.node_name.empty()) {
    config.node_name = host_name();
  }
  if (config.node_name != valid_utf8(config.node_name) || config.node_name.size() > 255) {
    fail(ErrorKind::invalid_input, "the node's name must be UTF-8 text of at most 255 bytes");
  }
  for (const std::filesystem::path& directory : config.worker_dirs) {
    if (!std::filesystem::is_directory(directory)) {
      fail(ErrorKind::invalid_input, "there is no worker directory {}", directory.native());
    }
  }
  if (config.worker_dirs.empty()) {
    config.worker_dirs.push_back(libexec_directory());
  }
  complete_workload_dirs(config.workload_dirs);
  for (const std::string& address : config.listen) {
    check_address(address, config.no_auth);
  }
  if (!config.http.empty()) {
    if (!remote::split_address(config.http)) {
      fail(ErrorKind::invalid_input,
           "cannot serve HTTP on '{}': the address is HOST:PORT, such as 127.0.0.1:8080",
           config.http);
    }
    check_address(config.http, config.no_auth);
  }
  if (config.tls.names_files()) {
    site_tls_identity(config.tls);
  }
}

std::optional<std::filesystem::path> socket_path(std::string_view address) {
  for (const std::string_view scheme : {"unix://", "unix:"}) {
    if (address.starts_with(scheme)) {
      return address.substr(scheme.size());
    }
  }
  return std::nullopt;
}

std::filesystem::path libexec_directory() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
         BENCHD_WORKER_DIR;
}

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return valid_utf8(system.nodename);
}

}  // namespace benchd::server
