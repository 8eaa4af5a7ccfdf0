#include "server/config.h"

#include <arpa/inet.h>
#include <sys/un.h>
#include <sys/utsname.h>

#include <charconv>

#include "common/error.h"
#include "common/units.h"
#include "server/text.h"

namespace benchd::server {
namespace {

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (::inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

bool is_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  return error == std::errc{} && end == text.end();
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
  const std::size_t colon = address.rfind(':');
  if (colon == std::string::npos || !is_port(address.substr(colon + 1))) {
    fail(ErrorKind::invalid_input, "cannot listen on '{}': an address is unix:PATH or HOST:PORT",
         address);
  }
  if (!is_loopback(address.substr(0, colon))) {
    fail(ErrorKind::invalid_input,
         "cannot listen on {}: TCP is served on loopback only (localhost, 127.0.0.1 or [::1])",
         address);
  }
  if (!no_auth) {
    fail(ErrorKind::invalid_input,
         "cannot listen on {}: TCP cannot tell who is calling, so it needs --no-auth, which lets "
         "every user of this host read and submit",
         address);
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

void complete(Config& config) {
  if (config.listen.empty()) {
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
  for (const std::string& address : config.listen) {
    check_address(address, config.no_auth);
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
