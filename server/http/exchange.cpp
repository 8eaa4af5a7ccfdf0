#include "server/http/exchange.h"

#include <fmt/core.h>

#include "common/json_writer.h"
#include "server/text.h"

namespace benchd::server::http {

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string json_string(std::string_view text) {
  std::string json;
  append_json_string(json, valid_utf8(text));
  return json;
}

std::string json_line(const google::protobuf::Message& message) {
  std::string json;
  append_json(json, message);
  json += '\n';
  return json;
}

Response json_response(std::string json) {
  return {.headers = {{"Content-Type", json_type}}, .body = std::move(json)};
}

Response error_response(Status status, std::string_view message) {
  Response response = json_response(fmt::format("{{\"error\":{}}}\n", json_string(message)));
  response.status = status;
  return response;
}

}  // namespace benchd::server::http
