#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "server/api/http/exchange.h"

// HTTP/1.1's syntax, apart from any socket.
namespace benchd::server::http {

// Of the request line and the headers together.
inline constexpr std::size_t max_head_bytes = std::size_t{16} << 10;

// What a request says about the form of its response.
struct Framing {
  bool head_only = false;
  bool keep_alive = false;
  // Not for HTTP/1.0, where closing the connection ends a body of unknown length.
  bool chunked = false;
};

struct ParsedHead {
  Request request;
  Framing framing;
  std::size_t bytes = 0;
  // Set if this is no request that can be handled.
  std::optional<Response> refusal;
};

// Nothing while more is needed. No route takes a body, so the connection of a request that has one
// is not kept alive.
std::optional<ParsedHead> parse_head(std::string_view received);

// The way to a client.
struct Wire {
  // Waits until the bytes are on their way. False once the client has gone.
  std::function<bool(std::string)> transmit;
  std::function<bool()> is_connected;
  std::function<void()> cut;
};

// Lays one response out for the wire.
class WireResponder final : public Responder {
 public:
  WireResponder(Framing framing, Wire wire) : framing_(framing), wire_(std::move(wire)) {}

  void send(Response response) override;
  bool begin(Headers headers) override;
  bool write(std::string_view bytes) override;
  void end() override;
  [[nodiscard]] bool is_open() const override;
  void cut() override { wire_.cut(); }

  // Whether another request may follow on the connection.
  [[nodiscard]] bool keeps_alive() const { return ended_ && framing_.keep_alive; }

 private:
  Framing framing_;
  Wire wire_;
  bool ended_ = false;
};

// A whole response, after which the connection closes unless the framing says otherwise.
std::string serialise(Response response, const Framing& framing = {});

}  // namespace benchd::server::http
