#pragma once

#include "server/base/event_loop.h"

// clang-format off
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
// clang-format on

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "server/api/http/wire.h"

namespace benchd::server::http {

using Socket = boost::asio::ip::tcp::socket;

class Connection;

// What the connections of one listener share.
struct ConnectionHost {
  EventLoop loop{1};
  Handler handler;
  Duration idle_timeout{};
  std::optional<boost::asio::ssl::context> tls;
  std::function<void(const Connection&)> on_closed;
};

// One client, with one request at a time. It lives on the loop's thread and keeps itself alive.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Time = std::chrono::steady_clock::time_point;

  Connection(ConnectionHost& host, Socket socket);

  // With a refusal, that is its answer to the first request.
  void start(std::optional<Response> refusal);
  void close();
  void close_when_idle();
  [[nodiscard]] bool is_open() const { return state_ != State::closed; }
  // Since when it has waited for its client: to send a request, or to read on after a stall.
  [[nodiscard]] std::optional<Time> waiting_since() const;

 private:
  enum class State : std::uint8_t { waiting, handling, draining, closed };
  using Transferred = std::function<void(const boost::system::error_code&, std::size_t)>;

  [[nodiscard]] bool is_idle() const {
    return state_ == State::waiting || state_ == State::draining;
  }
  void on_handshake(const boost::system::error_code& error);
  void await_request();
  void read_more();
  void on_read(const boost::system::error_code& error, std::size_t size);
  void take_request();
  // On a thread of its own. Returns whether another request may follow.
  bool handle(const ParsedHead& head);
  void on_handled(bool keep_alive);
  void refuse(const Response& response);
  void write(std::string bytes, std::function<void(bool)> on_written);
  void write_from(std::size_t offset);
  void drain();
  void close_after(Duration patience);

  ConnectionHost& host_;
  Socket socket_;
  std::optional<boost::asio::ssl::stream<Socket&>> tls_;
  bool secured_ = false;
  Alarm deadline_;
  State state_ = State::waiting;
  Time idle_since_ = std::chrono::steady_clock::now();
  std::optional<Response> refusal_;
  bool last_request_ = false;

  std::array<char, 4096> incoming_{};
  std::string received_;
  bool reading_ = false;
  std::string outgoing_;
  Time written_at_;
  std::function<void(bool)> on_written_;

  std::thread handler_thread_;
  // The only member that other threads touch.
  std::atomic<bool> connected_ = true;
};

}  // namespace benchd::server::http
