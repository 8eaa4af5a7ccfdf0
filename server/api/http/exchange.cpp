#include "server/api/http/exchange.h"

#include <fmt/core.h>
#include <google/protobuf/wrappers.pb.h>

#include "common/model/json.h"
#include "server/base/text.h"

namespace benchd::server::http {

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string json_string(std::string_view text) {
  google::protobuf::StringValue value;
  value.set_value(valid_utf8(text));
  std::string json = to_json_line(value);
  json.pop_back();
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
