#include "common/json.h"

#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>

#include "common/error.h"

namespace benchd {
namespace {

std::string print_json(const google::protobuf::Message& message, bool indented) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = indented;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) {
    fail(ErrorKind::internal, "cannot write {} as JSON: {}", message.GetTypeName(),
         status.ToString());
  }
  return json;
}

}  // namespace

std::string to_json_line(const google::protobuf::Message& message) {
  return print_json(message, false) + '\n';
}

std::string to_indented_json(const google::protobuf::Message& message) {
  return print_json(message, true);
}

void parse_json(std::string_view json, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &message, options);
  if (!status.ok()) {
    fail(ErrorKind::invalid_input, "not valid JSON for {}: {}", message.GetTypeName(),
         std::string(status.message()));
  }
}

}  // namespace benchd
