#include "server/api/http/wire.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <ctime>
#include <limits>
#include <sstream>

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
  beast::response_header<> head;
  head.result(static_cast<unsigned>(status));
  head.set(beast::field::date,
           fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(std::time(nullptr))));
  head.set(beast::field::connection, framing.keep_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : headers) {
    head.insert(name, value);
  }
  return (std::ostringstream() << head).str();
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
  if (response.status != Status::no_content && response.status != Status::not_modified) {
    response.headers.emplace_back("Content-Length", std::to_string(response.body.size()));
  }
  const std::string head = head_text(response.status, response.headers, framing);
  return framing.head_only ? head : head + response.body;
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
  const bool sent = wire_.transmit(head_text(Status::ok, headers, framing_));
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
