#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace google::protobuf {
class Message;
}

// What passes between the transport, which knows no route, and the API, which knows no socket.
namespace benchd::server::http {

enum class Status : std::uint16_t {
  ok = 200,
  no_content = 204,
  not_modified = 304,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  conflict = 409,
  header_too_large = 431,
  internal_error = 500,
  unavailable = 503,
};

struct Request {
  std::string method = "GET";
  // The path and the query, as they were sent.
  std::string target;
  // By name in lower case.
  std::map<std::string, std::string> headers;

  // Empty if there is none.
  [[nodiscard]] std::string header(const std::string& name) const;
};

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Response {
  Status status = Status::ok;
  Headers headers;
  std::string body;
};

// Takes one response: whole, or as `begin`, any number of `write`s and `end`. Each call waits for
// a slow client. A response that is left unended breaks the connection, so that the client sees it.
class Responder {
 public:
  virtual ~Responder() = default;

  virtual void send(Response response) = 0;
  // These two give false once no more is wanted.
  virtual bool begin(Headers headers) = 0;
  virtual bool write(std::string_view bytes) = 0;
  virtual void end() = 0;
  [[nodiscard]] virtual bool is_open() const = 0;
  // From any thread: breaks the connection, without waiting.
  virtual void cut() = 0;
};

// It has a thread to itself, and may block.
using Handler = std::function<void(const Request&, Responder&)>;

inline constexpr const char* json_type = "application/json";

// With its quotes. Bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);
Response json_response(std::string json);
// {"error": message}
Response error_response(Status status, std::string_view message);

}  // namespace benchd::server::http
