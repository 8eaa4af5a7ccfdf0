#include "client/connection/server.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "client/connection/unix_socket.h"
#include "client/connection/user_daemon.h"
#include "common/error.h"
#include "common/remote/address.h"

namespace benchd::client {
namespace {

std::string how_to_join_group(const std::filesystem::path& socket) {
  struct stat status{};
  const group* owner = ::stat(socket.c_str(), &status) == 0 ? ::getgrgid(status.st_gid) : nullptr;
  const passwd* user = ::getpwuid(::geteuid());
  if (owner == nullptr || user == nullptr) {
    return "ask its administrator to add you to the group that owns the socket, then log in again";
  }
  for (char* const* member = owner->gr_mem; *member != nullptr; ++member) {
    if (std::string_view(*member) == user->pw_name) {
      return fmt::format(
          "you joined the group {0} after this session began; log in again, or run 'newgrp {0}'",
          owner->gr_name);
    }
  }
  return fmt::format(
      "it is for the group {0}; join it with 'sudo usermod -aG {0} {1}', then log in again",
      owner->gr_name, user->pw_name);
}

Server server_at_socket(const std::filesystem::path& path, const std::string& remedy_if_down) {
  const std::string address = "unix:" + path.string();
  return {.address = address, .open_socket = [=] {
            std::error_code error;
            FileDescriptor socket = connect_unix_socket(path, error);
            if (error == std::errc::permission_denied) {
              fail(ErrorKind::denied, "you may not use benchd at {}: {}", address,
                   how_to_join_group(path));
            }
            if (error) {
              fail(ErrorKind::unavailable, "cannot reach benchd at {}: {}; {}", address,
                   error.message(), remedy_if_down);
            }
            return socket;
          }};
}

Server named_server(std::string_view source, const std::string& address) {
  constexpr std::string_view scheme = "unix:";
  if (address.starts_with(scheme) && address.size() > scheme.size()) {
    return server_at_socket(address.substr(scheme.size()),
                            fmt::format("start it, or correct {}", source));
  }
  if (const auto parts = remote::split_address(address); !parts || parts->port == 0) {
    fail(ErrorKind::invalid_input, "{} cannot be '{:.200}'; it takes unix:PATH or HOST:PORT",
         source, address);
  }
  return {.address = address};
}

}  // namespace

bool SystemInstallation::exists() const {
  std::error_code error;
  // A socket in a directory that we may not enter is there all the same.
  return std::filesystem::exists(socket, error) || error == std::errc::permission_denied ||
         std::ranges::any_of(
             files, [&](const auto& file) { return std::filesystem::exists(file, error); });
}

Server choose_server(const std::optional<std::string>& flag, const Notify& notify,
                     const SystemInstallation& system) {
  if (flag) {
    return named_server("--server", *flag);
  }
  if (const char* address = std::getenv("BENCHD_SERVER"); address != nullptr && *address != '\0') {
    return named_server("BENCHD_SERVER", address);
  }
  if (system.exists()) {
    return server_at_socket(system.socket,
                            "a system daemon is installed here: start it with 'sudo systemctl "
                            "start benchd', or name another with --server");
  }
  return {.address = user_daemon_address,
          .open_socket = [notify] { return connect_to_user_daemon(notify); },
          .starts_on_demand = true};
}

}  // namespace benchd::client
