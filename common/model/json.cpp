#include "common/model/json.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <memory>

#include "common/error.h"

namespace benchd {
namespace {

constexpr std::string_view type_prefix = "type.googleapis.com";

std::string print_json(const google::protobuf::Message& message, bool indented) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = indented;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  options.preserve_proto_field_names = true;
  std::string json;
  static const std::unique_ptr<google::protobuf::util::TypeResolver> types(
      google::protobuf::util::NewTypeResolverForDescriptorPool(
          std::string(type_prefix), google::protobuf::DescriptorPool::generated_pool()));
  const auto status = google::protobuf::util::BinaryToJsonString(
      types.get(), fmt::format("{}/{}", type_prefix, message.GetTypeName()),
      reproducible_bytes(message), &json, options);
  if (!status.ok()) {
    fail(ErrorKind::internal, "cannot write {} as JSON: {}", message.GetTypeName(),
         status.ToString());
  }
  return json;
}

}  // namespace

std::string reproducible_bytes(const google::protobuf::Message& message) {
  std::string bytes(message.ByteSizeLong(), '\0');
  google::protobuf::io::ArrayOutputStream array(bytes.data(), static_cast<int>(bytes.size()));
  google::protobuf::io::CodedOutputStream output(&array);
  output.SetSerializationDeterministic(true);
  message.SerializeWithCachedSizes(&output);
  output.Trim();
  return bytes;
}

std::string to_json_line(const google::protobuf::Message& message) {
  return print_json(message, false) + '\n';
}

std::string to_indented_json(const google::protobuf::Message& message) {
  return print_json(message, true);
}

void parse_json(std::string_view json, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  // Editors on Windows begin a file with it.
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  json.remove_prefix(json.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &message, options);
  if (!status.ok()) {
    fail(ErrorKind::invalid_input, "not valid JSON for {}: {}", message.GetTypeName(),
         std::string(status.message()));
  }
}

}  // namespace benchd
