#pragma once

#include <optional>
#include <string>

#include "client/connection/server.h"

namespace benchd::client {

struct ServerFlags {
  std::optional<std::string> address;
  std::optional<std::string> token_file;
  std::optional<std::string> ca_file;
};

// As choose_server, but the last login comes before this host's daemons. A TCP server gets its
// token and certificate from the flags, else the environment, else the login to that very address.
Server server_with_credentials(const ServerFlags& flags, const Notify& notify);

// Whether a server is named, was logged in to, or is the system daemon and has its socket up.
bool has_standing_server(const ServerFlags& flags);

}  // namespace benchd::client
