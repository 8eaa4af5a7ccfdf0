#include "server/api/http/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <thread>

#include "common/error.h"
#include "server/access/crowding.h"
#include "server/api/http/connection.h"

namespace benchd::server::http {
namespace {

using boost::asio::ip::tcp;

constexpr Duration stop_grace = std::chrono::milliseconds(500);
constexpr Duration accept_retry_delay = std::chrono::milliseconds(100);
// Past the limit, this many more are kept for long enough to be told why. As many again may
// have been closed while their handlers are still at work.
constexpr std::size_t refusal_room = 32;

boost::asio::ssl::context tls_context(const ServerOptions::Tls& identity) {
  boost::asio::ssl::context context(boost::asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.use_certificate_chain(boost::asio::buffer(identity.certificate));
  context.use_private_key(boost::asio::buffer(identity.private_key),
                          boost::asio::ssl::context::pem);
  return context;
}

// Of a name with several addresses, the first that is IPv4.
tcp::endpoint local_endpoint(EventLoop& loop, const std::string& address) {
  const std::size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  const auto found =
      tcp::resolver(loop).resolve(host, address.substr(colon + 1), tcp::resolver::passive);
  const auto v4 = std::ranges::find_if(
      found, [](const auto& entry) { return entry.endpoint().address().is_v4(); });
  return (v4 == found.end() ? found.begin() : v4)->endpoint();
}

std::string endpoint_text(const tcp::endpoint& endpoint) {
  const std::string host = endpoint.address().to_string();
  return fmt::format("{}:{}", endpoint.address().is_v6() ? "[" + host + "]" : host,
                     endpoint.port());
}

}  // namespace

class Server::Listener {
 public:
  Listener(const ServerOptions& options, Handler handler)
      : host_{.handler = std::move(handler),
              .idle_timeout = options.idle_timeout,
              .tls = options.tls ? std::optional(tls_context(*options.tls)) : std::nullopt,
              .on_closed = [this](const Connection& connection) { forget(connection); }},
        max_connections_(affordable_connections(options.max_connections)),
        acceptor_(host_.loop, local_endpoint(host_.loop, options.address)),
        address_(endpoint_text(acceptor_.local_endpoint())) {
    accept();
    thread_ = std::thread([this] { host_.loop.run(); });
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  ~Listener() {
    boost::asio::post(host_.loop, [this] { stop(); });
    thread_.join();
  }

  [[nodiscard]] const std::string& address() const { return address_; }

  // OpenSSL keeps the old context for as long as a connection uses it.
  void renew(const ServerOptions::Tls& identity) {
    boost::asio::post(host_.loop, [this, context = tls_context(identity)]() mutable {
      host_.tls = std::move(context);
    });
  }

 private:
  void accept() {
    acceptor_.async_accept([this](const boost::system::error_code& error, Socket socket) {
      if (!acceptor_.is_open()) {
        return;
      }
      if (error) {
        // Out of descriptors, most likely, and trying again at once would spin.
        alarm_.set(accept_retry_delay, [this] { accept(); });
        return;
      }
      admit(std::move(socket));
      accept();
    });
  }

  void admit(Socket socket) {
    boost::system::error_code gone;
    std::string client = socket.remote_endpoint(gone).address().to_string();
    std::optional<Response> refusal;
    if (!make_room(client)) {
      refusal =
          error_response(Status::unavailable,
                         fmt::format("the limit of {} connections is reached", max_connections_));
      refusal->headers.emplace_back("Retry-After", "1");
    }
    if (connections_.size() >= max_connections_ + (refusal ? 1 : 2) * refusal_room) {
      return;
    }
    const auto connection = std::make_shared<Connection>(host_, std::move(socket));
    connections_.emplace(connection.get(),
                         Entry{connection, std::move(client), refusal.has_value()});
    connection->start(std::move(refusal));
  }

  bool make_room(const std::string& client) {
    if (connections_.size() < max_connections_) {
      return true;
    }
    std::vector<std::shared_ptr<Connection>> admitted;
    std::vector<Occupant> occupants;
    for (const auto& [key, entry] : connections_) {
      if (!entry.is_refused && entry.connection->is_open()) {
        admitted.push_back(entry.connection);
        occupants.push_back({entry.client, entry.connection->waiting_since()});
      }
    }
    if (admitted.size() < max_connections_) {
      return true;
    }
    const std::optional<std::size_t> chosen = choose_to_close(occupants, client);
    if (chosen) {
      admitted[*chosen]->close();
    }
    return chosen.has_value();
  }

  void forget(const Connection& connection) {
    connections_.erase(&connection);
    if (connections_.empty() && !acceptor_.is_open()) {
      alarm_.clear();
    }
  }

  // The loop runs out of work when the last connection has gone.
  void stop() {
    boost::system::error_code ignored;
    std::ignore = acceptor_.close(ignored);
    alarm_.clear();
    if (!connections_.empty()) {
      alarm_.set(stop_grace, [this] { tell_all(&Connection::close); });
      tell_all(&Connection::close_when_idle);
    }
  }

  void tell_all(void (Connection::*action)()) const {
    // A copy, since those that close are taken out.
    for (const auto& [key, entry] : Connections(connections_)) {
      std::invoke(action, entry.connection);
    }
  }

  struct Entry {
    std::shared_ptr<Connection> connection;
    std::string client;
    bool is_refused = false;
  };
  using Connections = std::map<const Connection*, Entry>;

  ConnectionHost host_;
  std::size_t max_connections_;
  tcp::acceptor acceptor_;
  std::string address_;
  Alarm alarm_{host_.loop};
  Connections connections_;
  std::thread thread_;
};

Server::Server(const ServerOptions& options, Handler handler) {
  try {
    listener_ = std::make_unique<Listener>(options, std::move(handler));
  } catch (const boost::system::system_error& error) {
    fail(ErrorKind::unavailable, "cannot serve HTTP on {}: {}", options.address,
         error.code().message());
  }
}

Server::~Server() = default;

const std::string& Server::address() const { return listener_->address(); }

void Server::renew(const ServerOptions::Tls& identity) { listener_->renew(identity); }

}  // namespace benchd::server::http
