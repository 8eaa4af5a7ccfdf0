#include "server/http/wire.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <ctime>
#include <limits>

namespace benchd::server::http {
namespace {

namespace beast = boost::beast::http;

Request to_request(const beast::request<beast::empty_body>& message) {
  Request request{.method = std::string(message.method_string()),
                  .target = std::string(message.target())};
  for (const auto& field : message) {
    std::string& value = request.headers[boost::to_lower_copy(std::string(field.name_string()))];
    value += (value.empty() ? "" : ", ") + std::string(field.value());
  }
  return request;
}

std::string head_text(Status status, const Headers& headers, const Framing& framing) {
  const auto code = static_cast<unsigned>(status);
  std::string text =
      fmt::format("HTTP/1.1 {} {}\r\nDate: {:%a, %d %b %Y %H:%M:%S} GMT\r\nConnection: {}\r\n",
                  code, std::string(beast::obsolete_reason(beast::int_to_status(code))),
                  fmt::gmtime(std::time(nullptr)), framing.keep_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : headers) {
    text += fmt::format("{}: {}\r\n", name, value);
  }
  return text;
}

}  // namespace

std::optional<ParsedHead> parse_head(std::string_view received) {
  beast::request_parser<beast::empty_body> parser;
  parser.header_limit(2 * max_head_bytes);
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  boost::system::error_code error;
  const std::size_t bytes = parser.put(
      boost::asio::const_buffer(received.data(), std::min(received.size(), max_head_bytes)), error);
  if (error == beast::error::need_more && received.size() < max_head_bytes) {
    return std::nullopt;
  }
  if (error == beast::error::need_more) {
    return ParsedHead{
        .refusal = error_response(
            Status::header_too_large,
            fmt::format("the URL and the headers may have {} bytes", max_head_bytes))};
  }
  if (error) {
    return ParsedHead{.refusal = error_response(Status::bad_request,
                                                "this is not an HTTP request: " + error.message())};
  }
  const auto& message = parser.get();
  return ParsedHead{.request = to_request(message),
                    .framing = {.head_only = message.method() == beast::verb::head,
                                .keep_alive = message.keep_alive() && parser.is_done(),
                                .chunked = message.version() >= 11},
                    .bytes = bytes};
}

std::string serialise(Response response, const Framing& framing) {
  std::string text = head_text(response.status, response.headers, framing);
  if (response.status != Status::no_content && response.status != Status::not_modified) {
    text += fmt::format("Content-Length: {}\r\n", response.body.size());
  }
  text += "\r\n";
  if (framing.head_only) {
    return text;
  }
  // A large body most often has room for this, and is then not copied to fresh memory.
  response.body.insert(0, text);
  return std::move(response.body);
}

void WireResponder::send(Response response) {
  ended_ = wire_.transmit(serialise(std::move(response), framing_));
}

bool WireResponder::begin(Headers headers) {
  if (framing_.chunked) {
    headers.emplace_back("Transfer-Encoding", "chunked");
  } else {
    framing_.keep_alive = false;
  }
  const bool sent = wire_.transmit(head_text(Status::ok, headers, framing_) + "\r\n");
  ended_ = sent && framing_.head_only;
  return sent && !framing_.head_only;
}

bool WireResponder::write(std::string_view bytes) {
  // An empty chunk would end the body.
  if (framing_.head_only || bytes.empty()) {
    return !framing_.head_only;
  }
  return wire_.transmit(framing_.chunked ? fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes)
                                         : std::string(bytes));
}

void WireResponder::end() {
  ended_ = framing_.head_only || !framing_.chunked || wire_.transmit("0\r\n\r\n");
}

bool WireResponder::is_open() const { return !framing_.head_only && wire_.is_connected(); }

}  // namespace benchd::server::http
