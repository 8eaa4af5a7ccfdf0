#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "server/api/http/exchange.h"
#include "server/base/config.h"

namespace benchd::server::http {

struct ServerOptions {
  // Both in PEM.
  struct Tls {
    std::string certificate;
    std::string private_key;
  };

  // HOST:PORT. Port 0 takes any that is free.
  std::string address;
  std::optional<Tls> tls;
  std::size_t max_connections = 0;
  // How long a client may take to send a request, or leave a response unread.
  Duration idle_timeout{};
};

// HTTP/1.1. One thread does all the reading and writing, and each request is handled on another.
class Server {
 public:
  // Throws Error if it cannot listen.
  Server(const ServerOptions& options, Handler handler);
  // Gives open responses a moment to finish, then cuts them off and waits for their handlers.
  ~Server();

  // What it is bound to: "127.0.0.1:8080".
  [[nodiscard]] const std::string& address() const;
  // For the connections to come; it must already speak TLS. From any thread.
  void renew(const ServerOptions::Tls& identity);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace benchd::server::http
